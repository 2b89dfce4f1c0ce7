app: main.o square.o
	$(CXX) $^ -o $@
