"""Prints a C++ file of random programs whose kernels reach their data through pointers that are hard to follow.

Usage: generate_pointers.py FIRST_SEED COUNT. A program depends only on its seed. The built file runs all of its
programs, or the one whose seed is its argument. pointers.hpp explains pools, holders, leaves and windows.

Programs are small, since one access that the compiler cannot follow makes a launch send everything, which would
hide the loss of another. The generator knows where each leaf points after each launch, and so keeps to the rules:
what stays on the device never points to the host, and a raw pointer to the host travels with its pool.
"""

import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

WINDOW = 4
POOL_CELLS = 3 * WINDOW

WRITABLE_LEAVES = ["pointer_leaf<cell>", "span_leaf<cell>", "span_leaf<cell>", "end_leaf", "packed_leaf"]
CONST_LEAVES = ["pointer_leaf<const cell>", "span_leaf<const cell>"]
DEVICE_ONLY_LEAVES = ["integer_leaf", "bytes_leaf"]
PIECES = ["unsigned char", "short", "unsigned", "float", "double", "long"]
VALUE_MOVES = ["through_pieces<{}>", "through_pieces<{}>", "through_union<{}>", "through_memcpy", "through_local",
               "through_shared", "through_shuffle", "through_call"]
POINTER_MOVES = ["through_integer", "through_halves", "through_doubles", "through_branches", "through_scratch"]


@dataclass(frozen=True)
class Window:
    pool: "Placed"
    start: int


@dataclass(eq=False)
class Part:
    """An object within a holder or a pool."""

    type: str
    initializer: str
    is_trivial: bool = True  # Trivially copyable.
    children: list[tuple[str, "Part"]] = field(default_factory=list)  # Each with its access, as a format of this.
    target: Window | None = None  # Of a leaf: where it points now.
    linked: "Placed | None" = None  # The other holder that its child is.


@dataclass(eq=False)
class Placed:
    """A holder or a pool."""

    name: str
    home: str  # host, buffer or resident
    root: Part


@dataclass
class Pointer:
    """A variable of a kernel."""

    name: str
    target: Window
    is_const: bool


@dataclass
class Parameter:
    type: str
    placed: Placed
    object: str  # The expression for it in the kernel.
    is_const: bool


@dataclass
class Kernel:
    name: str
    threads: int
    parameters: list[Parameter]
    lines: list[str] = field(default_factory=list)
    pointers: list[Pointer] = field(default_factory=list)
    stores_pointers: bool = False


def leaves(part: Part, expression: str, is_on_host: bool) -> Iterator[tuple[Part, str, bool]]:
    """Each leaf below `part`, with its expression and whether it lies on the host."""
    if part.target:
        yield part, expression, is_on_host
    for access, child in part.children:
        yield from leaves(child, access.format(expression), part.linked.home == "host" if part.linked else is_on_host)


class Program:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.names = 0
        self.pools: list[Placed] = []
        self.holders: list[Placed] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def any_home(self) -> str:
        return self.random.choice(["host", "host", "buffer", "resident"])

    def add_pool(self, home: str) -> None:
        kind = "growing_pool" if home != "buffer" and self.chance(0.6) else "fixed_pool"
        self.pools.append(Placed(self.name("pool"), home, Part(kind, f"{kind}(run)", kind == "fixed_pool")))

    def any_window(self, pools: list[Placed]) -> Window:
        return Window(self.random.choice(pools), self.random.choice([0, 0, WINDOW, POOL_CELLS - WINDOW]))

    def make_leaf(self, kind: str, home: str) -> Part:
        may_be_on_host = home == "host" and kind not in DEVICE_ONLY_LEAVES
        target = self.any_window([pool for pool in self.pools if may_be_on_host or pool.home != "host"])
        return Part(kind, f"{kind}::to(cells_of({target.pool.name}) + {target.start})", target=target)

    def make_part(self, depth: int, home: str) -> Part:
        has_device_pool = any(pool.home != "host" for pool in self.pools)
        kind = self.random.choice(WRITABLE_LEAVES + CONST_LEAVES + (DEVICE_ONLY_LEAVES if has_device_pool else []))
        if depth == 0:
            return self.make_leaf(kind, home)

        linkable = [holder for holder in self.holders if home == "host" or holder.home != "host"]
        wrappers = ["padded", "both", "array", "variant"] + (["link"] * 2 if linkable else [])
        wrapper = self.random.choice(wrappers + (["vector", "unique", "derived"] if home != "buffer" else []))
        if wrapper == "link":
            other = self.random.choice(linkable)
            span = f"std::span<{other.root.type}>"
            return Part(span, f"{span}({other.name}.address(), 1)", True, [("{}[0]", other.root)], linked=other)
        if wrapper in ("array", "vector"):
            first, second = self.make_leaf(kind, home), self.make_leaf(kind, home)
            elements = [("{}[0]", first), ("{}[self.zero]", first), ("{}[1]", second), ("{}[1 + self.zero]", second)]
            values = f"{first.initializer}, {second.initializer}"
            if wrapper == "array":
                return Part(f"std::array<{kind}, 2>", f"std::array{{{values}}}", True, elements)
            return Part(f"std::vector<{kind}>", f"vector_of({values})", False, elements)
        return self.wrap(wrapper, self.make_part(depth - 1, home), self.make_leaf(kind, home))

    def wrap(self, wrapper: str, inner: Part, leaf: Part) -> Part:
        held, value = inner.type, inner.initializer
        if wrapper == "both":
            pair = f"both<{held}, {leaf.type}>"
            members = [("{}.first", inner), ("{}.second", leaf)]
            return Part(pair, f"{pair}{{{value}, {leaf.initializer}}}", inner.is_trivial, members)
        if wrapper == "variant" and inner.target:
            variant = f"std::variant<long, {held}>"
            return Part(variant, f"{variant}({value})", True, [("(*std::get_if<1>(&{}))", inner)])
        if wrapper == "unique" and inner.target:
            return Part(f"std::unique_ptr<{held}>", f"std::make_unique<{held}>({value})", False, [("(*{})", inner)])
        if wrapper == "derived":
            access = f"static_cast<derived<{held}>&>(*{{}}).value"
            return Part("std::unique_ptr<base>", f"behind_base({value})", False, [(access, inner)])
        return Part(f"padded<{held}>", f"padded<{held}>{{1, {value}}}", inner.is_trivial, [("{}.value", inner)])

    def add_holder(self) -> None:
        home = self.any_home() if any(pool.home != "host" for pool in self.pools) else "host"
        self.holders.append(Placed(self.name("holder"), home, self.make_part(self.random.choice([0, 1, 1, 2]), home)))

    def parameter_for(self, placed: Placed, name: str) -> Parameter:
        is_const = self.chance(0.3)
        qualified = ("const " if is_const else "") + placed.root.type
        if placed.home == "buffer":
            return Parameter(f"{qualified}*", placed, f"(*{name})", is_const)
        if placed.home == "host" and placed in self.holders and placed.root.is_trivial and self.chance(0.3):
            return Parameter(f"const {placed.root.type}", placed, name, True)
        return Parameter(f"{qualified}&", placed, name, is_const)

    def moved(self, kernel: Kernel, value: str, moves: list[str]) -> str:
        """Declares a variable that gets `value` by one of the moves."""
        move = "through_heap" if self.chance(0.02) else self.random.choice(moves)
        name = self.name("moved")
        kernel.lines.append(f"const auto {name} = {move.format(self.random.choice(PIECES))}({value}, self);")
        return name

    def load_pointer(self, kernel: Kernel, parameter: Parameter) -> Pointer:
        if parameter.placed in self.pools:
            target = self.any_window([parameter.placed])
            value, is_const = f"{parameter.object}.cells.data() + {target.start}", parameter.is_const
        else:
            part, value = parameter.placed.root, parameter.object
            while True:
                if part.is_trivial and self.chance(0.4):
                    value = self.moved(kernel, value, VALUE_MOVES)
                if part.target:
                    break
                access, part = self.random.choice(part.children)
                value = access.format(value)
            target, value, is_const = part.target, f"{value}.get()", part.type in CONST_LEAVES

        while self.chance(0.3):
            value = self.moved(kernel, value, VALUE_MOVES + POINTER_MOVES)
        if kernel.pointers and self.chance(0.2):
            other = self.random.choice(kernel.pointers)
            if self.chance(0.5):
                value = f"through_distance({value}, {other.name}, self)"
            else:
                value, is_const = f"self.zero == 0 ? {value} : {other.name}", is_const or other.is_const
        pointer = Pointer(self.name("pointer"), target, is_const)
        kernel.lines.append(f"auto* const {pointer.name} = {value};")
        return pointer

    def use(self, kernel: Kernel, pointer: Pointer) -> None:
        index = "0" if kernel.threads == 1 and self.chance(0.6) else "self.t"
        element = f"{pointer.name}[{index}]"
        uses = [f"sum = sum * 31 + {element};"]
        if not pointer.is_const:
            uses += [f"{element} = sum + {self.random.randrange(100)};", f"{element} += sum;"]
        kernel.lines.append(self.random.choice(uses))

    def store_pointer(self, kernel: Kernel) -> None:
        """Points a leaf elsewhere."""
        pointer = self.random.choice(kernel.pointers)
        is_device = pointer.target.pool.home != "host"
        places = [(leaf, expression)
                  for parameter in kernel.parameters if not parameter.is_const
                  for leaf, expression, is_on_host in leaves(parameter.placed.root, parameter.object,
                                                             parameter.placed.home == "host")
                  if (is_device or (is_on_host and leaf.type not in DEVICE_ONLY_LEAVES))
                  and (leaf.type in CONST_LEAVES or not pointer.is_const)]
        if not places:
            return
        leaf, place = self.random.choice(places)
        value = f"{leaf.type}::to({pointer.name})"
        store = (f"copy_in_pieces<{self.random.choice(PIECES)}>({place}, {value}, self.zero);" if self.chance(0.4)
                 else f"{place} = {value};")
        kernel.lines += [store] if kernel.threads == 1 else ["self.wait_for_all();", f"if (self.t == 0) {store}"]
        leaf.target = pointer.target
        kernel.stores_pointers = True

    def declare_kernel(self) -> Kernel:
        chosen = self.random.choices(self.holders * 2 + self.pools, k=self.random.choice([1, 1, 2, 2, 3]))
        parameters = [self.parameter_for(placed, f"argument{i}") for i, placed in enumerate(chosen)]
        return Kernel(self.name(f"kernel_{self.seed}_"), self.random.choice([1, WINDOW]), parameters)

    def write_body(self, kernel: Kernel) -> None:
        parameters = kernel.parameters
        for parameter in self.random.sample(parameters, len(parameters)) + parameters[:self.random.randrange(2)]:
            kernel.pointers.append(self.load_pointer(kernel, parameter))
            if self.chance(0.8):
                self.use(kernel, kernel.pointers[-1])
            if kernel.threads == 1 and self.chance(0.25):
                self.store_pointer(kernel)
        for _ in range(self.random.randrange(4)):
            self.use(kernel, self.random.choice(kernel.pointers))
        for parameter in parameters:
            is_growing = parameter.placed.root.type == "growing_pool" and not parameter.is_const
            if is_growing and kernel.threads == 1 and self.chance(0.3):
                kernel.lines.append(f"{parameter.object}.log.push_back(sum);")
        if self.chance(0.3):
            self.store_pointer(kernel)  # The loop runs thread 0 last, so this too comes after all threads' loads.

    def define(self, kernel: Kernel) -> str:
        declared = "".join(f"{parameter.type} argument{i}, " for i, parameter in enumerate(kernel.parameters))
        passed = "".join(f"argument{i}, " for i in range(len(kernel.parameters)))
        body = "".join(f"  {line}\n" for line in kernel.lines)
        return ("template <bool K>\n"
                f"[[gnu::always_inline]] inline cell {kernel.name}_body({declared}thread<K> self) {{\n"
                f"  cell sum = self.t + 1;\n{body}  return sum;\n}}\n"
                f"[[kernel]] void {kernel.name}({declared}fixed_pool* sums, std::uintptr_t* scratch, unsigned zero,\n"
                "    const brought_pools&) {\n"
                "  const unsigned t = gpu::thread_idx().x;\n"
                f"  const cell sum = {kernel.name}_body({passed}thread<true>{{t, {kernel.threads}, zero, scratch}});\n"
                "  sums->cells[t] = sums->cells[t] * 7 + sum;\n}\n")

    def pools_to_bring(self, kernel: Kernel) -> str:
        targets = [leaf.target for parameter in kernel.parameters
                   for leaf, _, _ in leaves(parameter.placed.root, "", True) if not leaf.type.startswith("span_leaf")]
        names = sorted({target.pool.name for target in targets if target and target.pool.home == "host"})
        return ", ".join(f"{{cells_of({name}), pool_cells}}" for name in names)

    def call(self, kernel: Kernel) -> str:
        def arguments(side: str) -> str:
            return "".join(f"{parameter.placed.name}.{side}(), " for parameter in kernel.parameters)

        brought = self.pools_to_bring(kernel)
        return (f"  if (run.launches)\n    gpu::launch({kernel.name}, {{.grid = 1, .block = {kernel.threads}}}, "
                f"{arguments('device')}sums.device(), scratch.address()->data(), 0U, brought_pools{{{brought}}});\n"
                f"  else for (unsigned t = {kernel.threads}; t-- != 0;)\n"
                f"    sums.value.cells[t] = sums.value.cells[t] * 7 + {kernel.name}_body({arguments('host')}"
                f"thread<false>{{t, {kernel.threads}, 0, scratch.value.data()}});\n")

    def text(self) -> str:
        for _ in range(self.random.choice([1, 2, 2, 3])):
            self.add_pool(self.any_home())
        for _ in range(self.random.choice([1, 2, 2, 3])):
            self.add_holder()
        steps = "".join(f"  in_{placed.home}<{placed.root.type}> {placed.name}(run, {placed.root.initializer});\n"
                        for placed in self.pools + self.holders)

        kernels: list[Kernel] = []
        for _ in range(self.random.choice([1, 2, 2, 3])):
            repeatable = [kernel for kernel in kernels if not kernel.stores_pointers]
            is_repeat = repeatable and self.chance(0.4)
            kernel = self.random.choice(repeatable) if is_repeat else self.declare_kernel()
            steps += self.call(kernel)  # For the leaves as they are before the kernel points them elsewhere.
            if not is_repeat:
                self.write_body(kernel)
                kernels.append(kernel)

        steps += "".join(f"  record(run, {name}.result());\n" for name in ["sums", *(pool.name for pool in self.pools)])
        for holder in self.holders:
            for leaf, expression, is_on_host in leaves(holder.root, f"{holder.name}.value", holder.home == "host"):
                if is_on_host and leaf.target and "self" not in expression:
                    steps += (f"  run.outcome.push_back({expression}.get() == "
                              f"cells_of({leaf.target.pool.name}) + {leaf.target.start});\n")
        return ("".join(map(self.define, kernels)) + f"void program_{self.seed}(trial& run) {{\n"
                "  in_buffer<fixed_pool> sums(run, fixed_pool(run));\n"
                f"  in_buffer<std::array<std::uintptr_t, window>> scratch(run, {{}});\n{steps}}}\n")


def main() -> None:
    seeds = range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2]))
    print('#include "pointers.hpp"\n')
    for seed in seeds:
        print(Program(seed).text())
    print("const program programs[] = {" + ", ".join(f"{{{seed}, program_{seed}}}" for seed in seeds) + "};")
    print("int main(int, char** arguments) { return compare_all(programs, arguments[1]); }")


if __name__ == "__main__":
    main()
