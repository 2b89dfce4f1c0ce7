# Builds the benchmarks into the current folder. `pack` and `run` call it.
PREFIX ?= $(error set PREFIX to kernelc's build folder)
ARCH ?= sm_90
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
HEADERS := $(notdir $(wildcard $(VPATH)*.hpp))

KERNELC = $(PREFIX)/bin/kernelc -O2 --gpu-arch=$(ARCH) --runtime=shared -s
NVCC = nvcc -std=c++20 -O3 -arch=$(ARCH) -x cu -Xlinker -s

PROGRAMS := suite suite_pointers calls forms scale
TWINS := suite_nvcc suite_nvcc_restrict calls_nvcc

.PHONY: programs twins
.DELETE_ON_ERROR:
programs: $(PROGRAMS)
twins: $(TWINS)

ifneq ($(MAKECMDGOALS),twins)
$(PROGRAMS): $(PREFIX)/bin/kernelc $(PREFIX)/lib/kernelc/support.bc $(shell find $(PREFIX)/include/kernelc/ -type f)
endif

suite calls forms scale: %: %.cpp $(HEADERS)
	$(KERNELC) $< -o $@
suite_pointers: suite.cpp $(HEADERS)
	$(KERNELC) -DPOINTERS $< -o $@

suite_nvcc: suite.cpp $(HEADERS)
	$(NVCC) $< -o $@
suite_nvcc_restrict: suite.cpp $(HEADERS)
	$(NVCC) -DRESTRICT $< -o $@
calls_nvcc: calls.cu $(HEADERS)
	$(NVCC) $< -o $@ -lcuda
