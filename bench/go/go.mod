module bench

go 1.26

require torchc v0.0.0

replace torchc => ../../bindings/go
