// This program starts a run and reads its stream, using only the standard library.
//
//	go run ./examples/go "What is the heading of https://example.com?"
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

func main() {
	answer, err := run(strings.Join(os.Args[1:], " "))
	fmt.Println(answer)
	if err != nil {
		log.Fatal(err)
	}
}

func run(task string) (answer string, err error) {
	server := cmp.Or(os.Getenv("PORTHOLE_SERVER"), "http://127.0.0.1:7380")
	body, _ := json.Marshal(map[string]string{"task": task})
	request, err := http.NewRequest(http.MethodPost, server+"/operator/stream", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("PORTHOLE_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal, _ := io.ReadAll(response.Body)
		return "", fmt.Errorf("%s: %s", response.Status, refusal)
	}

	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return "", fmt.Errorf("the stream broke off: %w", err)
		}
		var event struct {
			Thoughts, Errors string
			Done, Success    bool
			FinalResult      string `json:"final_result"`
		}
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		switch {
		case !isData || json.Unmarshal(data, &event) != nil:
		case event.Success:
			return event.FinalResult, nil
		case event.Done:
			return event.FinalResult, fmt.Errorf("the task did not succeed. %s", event.Errors)
		case event.Thoughts != "":
			log.Print(event.Thoughts)
		}
	}
}
