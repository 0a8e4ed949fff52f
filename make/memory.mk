# make bench-memory [MEMORY="--models cnn --threads 4 --requests 2000"]
.PHONY: bench-memory

bench-memory: library
	PYTHONPATH=tests $(PYTHON) -B bench/server_memory.py $(MEMORY)
