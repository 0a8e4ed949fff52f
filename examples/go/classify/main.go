// Classify serves an ImageNet classifier, such as ResNet-18, that torch.export.save has written.
//
//	classify -model resnet18.pt2 &
//	curl --data-binary @cat.jpg http://127.0.0.1:8080/classify
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"torchc"
	"torchc/model"
)

var (
	modelPath  = flag.String("model", "", "the exported model, which takes 1x3x224x224")
	labelsPath = flag.String("labels", "", "a text file with one class's name a line")
	port       = flag.Int("port", 8080, "the port on 127.0.0.1; 0 picks a free one")
	workers    = flag.Int("workers", 2, "how many images are worked on at once")
	queue      = flag.Int("queue", 256, "how many requests are admitted at once")
	maxBody    = flag.Int64("max-body", 8<<20, "the largest request, in bytes")
)

func loadClassifier() (*classifier, error) {
	c := torchc.NewContext()
	loaded := &classifier{model: model.Load(c, *modelPath)}
	if *labelsPath != "" {
		text, err := os.ReadFile(*labelsPath)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			loaded.labels = append(loaded.labels, strings.TrimSpace(line))
		}
	}
	// A model that takes some other input should fail now, and not at each request.
	_, err := loaded.rank(c, torchc.Zeros(c, []int{1, 3, side, side}))
	return loaded, err
}

func serve() error {
	if *modelPath == "" || min(*workers, *queue, int(*maxBody)) < 1 {
		return errors.New("-model is required, and the limits must be positive; see -help")
	}
	classifier, err := loadClassifier()
	if err != nil {
		return err
	}
	pool := torchc.NewPool(*workers)
	defer pool.Close()

	routes := http.NewServeMux()
	routes.Handle("POST /classify", &service{classifier, pool, make(chan struct{}, *queue), *maxBody})
	server := &http.Server{Handler: routes, ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute}
	stopping, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		return err
	}
	fmt.Printf("listening on http://%s\n", listener.Addr())

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
	}
	// The requests in hand are answered first. A second signal ends the process at once.
	stop()
	return server.Shutdown(context.Background())
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := serve(); err != nil {
		log.Fatal("classify: ", err)
	}
}
