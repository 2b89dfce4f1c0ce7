"""Prints a C++ file of random loops over an array, of the kinds that are unrolled and run in merged entries.

Usage: generate_grids.py FIRST_SEED COUNT. A program depends only on its seed. grids.hpp runs and compares them.
"""

import random
import sys


class Program:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.counters: list[str] = []

    def pick(self, *options: str) -> str:
        return self.random.choice(options)

    def common(self) -> str:
        """A value that neighbouring threads are likely to agree on."""
        k = self.pick(*self.counters) if self.counters else "p.step"
        return self.pick(f"p.a[{k}]", f"p.a[{k} + 3]", f"p.a[2 * {k}] / 7", f"p.neighbours[{k}]", "u", f"u32({k})")

    def own(self) -> str:
        k = self.pick(*self.counters) if self.counters else "p.step"
        loads = [f"p.a[p.x + {k}]", f"p.a[p.y * p.count + {k}]", f"p.a[{k} * p.count + p.x]", "p.a[v % 1024]"]
        return self.pick(*loads, *loads[:2], f"p.neighbours[(p.t + {k}) % block_threads]", "v", "w", "p.t")

    def condition(self, period: int) -> str:
        return f"({self.pick(self.common(), self.own())}) % {period} == 1"

    def loop(self, depth: int) -> str:
        k = f"k{len(self.counters)}"
        start = self.pick("0", "0", "0", "1", "p.t % 4")
        bound = self.pick("p.count", "p.count", "p.count", "p.count + p.x % 4")
        kind = self.pick("int", "int", "unsigned", "std::size_t")
        step = self.pick("1", "1", "1", "2", "3", "p.step")
        test = self.pick("<", "<", "<=", "!=" if (start, step) == ("0", "1") else "<")
        also = self.pick("", "", "", f" && {self.condition(29).replace('==', '!=')}")
        if self.random.random() < 0.15:
            body = self.block(0)
            return f"for (const u32 e : p.a.subspan({self.pick('0', 'p.x')}, {bound})) {{ v = v * 3 + e; {body} }}"
        self.counters.append(k)
        body = self.block(depth)
        self.counters.pop()
        return f"for ({kind} {k} = {start}; {k} {test} {kind}({bound}){also}; {k} += {step}) {body}"

    def statement(self, depth: int) -> str:
        roll = self.random.random()
        if depth > 0 and roll < 0.2:
            return self.loop(depth - 1)
        if depth > 0 and roll < 0.35:
            return f"if ({self.condition(3)}) {self.block(depth - 1)} else {self.block(0)}"
        if self.counters and 0.35 <= roll < 0.45:
            return f"if ({self.condition(23)}) {self.pick('break;', 'continue;', 'return v ^ u;')}"
        if roll < 0.6:
            return f"u = u * 33 + {self.common()};"
        return f"{self.pick('v = v', 'w = w', 'v = w')} * 31 + ({self.own()} ^ {self.common()});"

    def block(self, depth: int) -> str:
        return "{\n" + "".join(self.statement(depth) + "\n" for _ in range(self.random.randint(1, 3))) + "}"

    def body(self) -> str:
        return f"u32 u = 1, w = 2;\n{self.statement(1)}\n{self.loop(1)}\n{self.statement(1)}\nreturn u + v + 7 * w;"


def main() -> None:
    first, count = map(int, sys.argv[1:])
    seeds = range(first, first + count)
    print('#include "grids.hpp"')
    for seed in seeds:
        print(f"u32 body{seed}(const place& p, u32 v) {{\n{Program(seed).body()}\n}}")
    print("int main() {\n  int differences = 0;")
    for seed in seeds:
        print(f"  differences += !agrees<body{seed}, {seed % 2}, {int(seed % 3 == 0)}>({seed});")
    print(f'  std::printf("{count} programs, %d differences\\n", differences);\n  return differences != 0;\n}}')


if __name__ == "__main__":
    main()
