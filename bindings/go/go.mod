module torchc

go 1.26
