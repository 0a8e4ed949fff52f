package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"

	"torchc"
)

// A refusal is an error that the request is to blame for.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, values ...any) error {
	return &refusal{status, fmt.Sprintf(format, values...)}
}

type service struct {
	classifier *classifier
	pool       *torchc.Pool
	admitted   chan struct{} // bounds the bodies that are held in memory
	maxBody    int64
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	predictions, err := s.predict(w, r)
	status, answer := http.StatusOK, map[string]any{"predictions": predictions}
	if refused, ok := errors.AsType[*refusal](err); ok {
		status, answer = refused.status, map[string]any{"error": refused.message}
	} else if r.Context().Err() != nil {
		return
	} else if err != nil {
		log.Print(err)
		status, answer = http.StatusInternalServerError, map[string]any{"error": "the model failed"}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		log.Print(err)
	}
}

func (s *service) predict(w http.ResponseWriter, r *http.Request) (predictions []prediction, err error) {
	select {
	case s.admitted <- struct{}{}:
		defer func() { <-s.admitted }()
	default:
		w.Header().Set("Retry-After", "1")
		return nil, refuse(http.StatusTooManyRequests, "%d requests are in hand; try again", cap(s.admitted))
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is over %d bytes", s.maxBody)
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	// Decoding is part of the job, since a decoded image is far larger than its file.
	err = s.pool.Run(r.Context(), func(c *torchc.Context) error {
		pixels, err := decode(c, body)
		if err == nil {
			predictions, err = s.classifier.rank(c, prepare(c, pixels))
		}
		return err
	})
	return predictions, err
}
