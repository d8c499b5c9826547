package tools

import (
	"fmt"
	"slices"
	"sync"

	"github.com/chromedp/chromedp/device"

	"porthole/internal/loose"
	"porthole/internal/text"
)

// devices are chromedp's table, after three plain names.
var devices = sync.OnceValue(func() []device.Info {
	named := func(name string, info device.Info) device.Info {
		info.Name = name
		return info
	}
	all := []device.Info{{Name: "desktop", Width: 1280, Height: 800, Scale: 1}, named("mobile", device.Pixel5.Device()), named("tablet", device.IPadPro11.Device())}
	for known := device.Reset + 1; known <= device.MotoG4landscape; known++ {
		all = append(all, known.Device())
	}
	return all
})

func findDevice(name string) (device.Info, error) {
	if i := slices.IndexFunc(devices(), func(info device.Info) bool { return loose.Fold(info.Name) == loose.Fold(name) }); i >= 0 {
		return devices()[i], nil
	}
	var names []string
	for _, info := range devices() {
		names = append(names, info.Name)
	}
	return device.Info{}, &Error{Code: CodeArguments, Message: fmt.Sprintf("there is no device %.80q; give mobile, tablet, desktop or a model such as %q", name, text.Nearest(name, names, 5))}
}
