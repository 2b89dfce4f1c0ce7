# Builds the benchmarks into the current folder. `pack` and `run` call it.
PREFIX ?= $(error set PREFIX to kernelc's build folder)
ARCH ?= sm_90
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
HEADERS := $(notdir $(wildcard $(VPATH)*.hpp))

KERNELC = $(PREFIX)/bin/kernelc -O2 --gpu-arch=$(ARCH) --runtime=shared -s
NVCC = nvcc -std=c++20 -O3 -arch=$(ARCH) -x cu -Xlinker -s

PROGRAMS := plans tiles algorithms suite suite_pointers demanding demanding_pointers calls launches first_launches first_launches.ptx forms scale whole whole_untracked tracking allocation allocation_tracked
# libdevice comes with the toolkit.
PROGRAMS += math_builtin $(if $(shell command -v nvcc),math_libdevice)
# Named big_SHAPE_SIZE.
BIG := big_classes_60 big_depth_100 big_loops_100 big_globals_200 big_strings_1 big_containers_1
BIG += $(if $(wildcard /usr/include/nlohmann/json.hpp),big_json_1)
PROGRAMS += $(BIG)
TWINS := algorithms_nvcc suite_nvcc suite_nvcc_restrict demanding_nvcc demanding_nvcc_restrict calls_nvcc whole_nvcc

.PHONY: programs twins
.DELETE_ON_ERROR:
programs: $(PROGRAMS)
twins: $(TWINS)

ifeq ($(filter twins whole_openmp whole_nvcc,$(MAKECMDGOALS)),)
$(PROGRAMS): $(PREFIX)/bin/kernelc $(wildcard $(PREFIX)/lib/kernelc/*.bc) $(PREFIX)/lib/libkernelc_track_memory.a \
  $(shell find $(PREFIX)/include/kernelc/ -type f)
plans: $(PREFIX)/lib/libkernelc_plans.a
endif

algorithms suite demanding calls launches first_launches forms scale allocation plans: %: %.cpp $(HEADERS)
	$(KERNELC) $< -o $@
# `pack` puts the two examples beside it.
tiles: tiles.cpp matmul.cpp attention.cpp $(HEADERS)
	$(KERNELC) $< -o $@
first_launches.ptx: first_launches.cpp $(HEADERS)
	$(PREFIX)/bin/kernelc -O2 --gpu-arch=$(ARCH) --emit=ptx $< -o $@
suite_pointers demanding_pointers: %_pointers: %.cpp $(HEADERS)
	$(KERNELC) -DPOINTERS $< -o $@
math_builtin math_libdevice: math_%: math.cpp $(HEADERS)
	KERNELC_MATH_LIBRARY=$* $(KERNELC) $< -o $@
$(BIG): big_%: big_code.cpp $(HEADERS)
	$(KERNELC) $(join -DSHAPE= -DSIZE=,$(subst _, ,$*)) $(if $(findstring json,$*),-DWITH_JSON) $< -o $@
whole tracking: %: %.cpp $(HEADERS)
	$(KERNELC) --track-memory --cubin $< -o $@
whole_untracked: whole.cpp $(HEADERS)
	$(KERNELC) --cubin -DUNTRACKED $< -o $@
allocation_tracked: allocation.cpp $(HEADERS)
	$(KERNELC) --track-memory $< -o $@

# For the processor that runs it, so `run` builds it.
whole_openmp: whole.cpp $(HEADERS)
	g++ -std=c++20 -O3 -march=native -fopenmp -s $< -o $@

suite_nvcc demanding_nvcc: %_nvcc: %.cpp $(HEADERS)
	$(NVCC) $< -o $@
suite_nvcc_restrict demanding_nvcc_restrict: %_nvcc_restrict: %.cpp $(HEADERS)
	$(NVCC) -DRESTRICT $< -o $@
algorithms_nvcc: algorithms.cu $(HEADERS)
	$(NVCC) --expt-relaxed-constexpr $< -o $@
calls_nvcc: calls.cu $(HEADERS)
	$(NVCC) $< -o $@ -lcuda
whole_nvcc: whole.cu $(HEADERS)
	$(NVCC) --extended-lambda $< -o $@
