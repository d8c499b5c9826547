package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/internal/loose"
)

// The agent's own tools, which touch no browser.
const (
	finishTool = "finish"
	askTool    = "ask"
)

type finishArgs struct {
	Answer  loose.Text      `json:"answer,omitzero" alias:"final_answer,result,text,message" jsonschema:"The whole answer"`
	Success bool            `json:"success" default:"true"`
	Output  json.RawMessage `json:"output,omitzero"`
}

type askArgs struct {
	Question string `json:"question" alias:"text,message"`
}

func finishSchema(output *OutputSchema) *jsonschema.Schema {
	schema := loose.Schema[finishArgs]()
	schema.Required = []string{"answer"}
	if output == nil {
		delete(schema.Properties, "output")
		schema.PropertyOrder = []string{"answer", "success"}
		return schema
	}
	schema.Properties["output"] = &jsonschema.Schema{Description: "Meets the JSON Schema given with the task"}
	if output.resolved.Schema().Type != "array" { // for which providers want its items described too
		schema.Properties["output"].Type = output.resolved.Schema().Type
	}
	return schema
}

// offer lists a run's tools for the model, finish last.
func offer(selected tools.Selection, task Task) []model.Tool {
	var offered []model.Tool
	add := func(name, description string, schema *jsonschema.Schema) {
		encoded, _ := json.Marshal(schema) // made from our own types
		offered = append(offered, model.Tool{Name: name, Description: description, Schema: encoded})
	}
	for _, tool := range selected {
		add(tool.Name, tool.Description, tool.Schema)
	}
	if task.Interactive {
		add(askTool, "Ask the person who set the task, and wait for the answer.", loose.Schema[askArgs]())
	}
	add(finishTool, "End the task with your answer.", finishSchema(task.Output))
	return offered
}

// finish ends the run with the model's answer, or says why that answer will not do.
// words are those of the reply that held the call.
func (r *run) finish(arguments []byte, words string) error {
	var args finishArgs
	if err := tools.DecodeArguments(finishTool, finishSchema(r.task.Output), arguments, &args); err != nil {
		if !r.last {
			return err
		}
		// There is no turn left in which to mend it, so its answer alone is taken.
		var lone struct{ Answer loose.Text }
		_ = json.Unmarshal(tools.TidyArguments(arguments), &lone) // without one, the reply's words do
		args = finishArgs{Answer: lone.Answer}
	}
	answer := cmp.Or(strings.TrimSpace(string(args.Answer)), words, string(args.Output))
	if answer == "" {
		return errors.New("answer is required: say what you found")
	}
	if r.task.Output != nil {
		output, err := r.task.Output.accept(args.Output)
		// A model that gives up, or has no turn left, may end without an output.
		if err != nil && args.Success && !r.last {
			return err
		}
		r.result.Output = output
	}
	r.answered, r.result.Answer, r.result.Success = true, answer, args.Success
	return nil
}

// finishWith ends the run on a reply of words alone. Where an output is wanted, the words may be it.
func (r *run) finishWith(words string) error {
	args := finishArgs{Answer: loose.Text(words), Success: true}
	if output := tools.Tidy([]byte(words)); json.Valid(output) {
		args.Output = output
	}
	arguments, _ := json.Marshal(args) // Output is valid
	return r.finish(arguments, words)
}

func (r *run) ask(ctx context.Context, arguments []byte) (tools.Result, error) {
	var args askArgs
	if err := tools.DecodeArguments(askTool, loose.Schema[askArgs](), arguments, &args); err != nil {
		return tools.Result{}, err
	}
	if r.Pilot != nil {
		r.Pilot.Interrupt()
	}
	answer, answered, err := r.Host.Ask(ctx, args.Question)
	if err != nil || !answered {
		return tools.Result{Text: noAnswerNotice}, err
	}
	answer = r.redact(answer)
	r.history.briefs = append(r.history.briefs, "You asked: "+args.Question+"\n"+tagged("guidance", answer))
	return tools.Say("The person answered: %s", answer), nil
}
