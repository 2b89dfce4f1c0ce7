"""Prints a C++ file of random programs, each of which compares its result on the device with the host's.

Usage: generate.py FIRST_SEED COUNT. A program depends only on its seed. None has undefined behaviour: arithmetic
goes through differential.hpp, expressions have no side effects, and every loop is bounded.
"""

import random
import sys
from dataclasses import dataclass, field

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i32", "u32", "i64", "u64", "i128", "u128"]
OPERATIONS = ["add", "subtract", "multiply", "divide", "modulo", "shift_left", "shift_right", "rotate", "least"]
OPERATORS = ["&", "|", "^", "<", "<=", "==", "!=", "&&", "||"]
EDGES = [0, 1, 2, 7, 31, 127, 128, 255, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1]


@dataclass
class Variable:
    name: str
    type: str
    length: int = 0
    is_const: bool = False


@dataclass
class Function:
    name: str
    result: str
    parameters: list[Variable]


@dataclass
class Scope:
    result: str
    variables: list[Variable] = field(default_factory=list)
    in_loop: bool = False

    def inner(self, *added: Variable, loop: bool = False) -> "Scope":
        return Scope(self.result, [*self.variables, *added], self.in_loop or loop)


class Program:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.structs: dict[str, list[Variable]] = {}
        self.functions: list[Function] = []
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def any_type(self) -> str:
        return self.random.choice(list(self.structs) if self.structs and self.chance(0.35) else INTEGERS)

    def define_struct(self) -> str:
        members, lines = [], []
        for _ in range(self.random.randint(1, 5)):
            member = Variable(self.name("m"), self.any_type())
            suffix = ""
            if member.type in ("i32", "u32", "u64") and self.chance(0.4):
                suffix = f" : {self.random.randint(2, 30)}"
            elif self.chance(0.25):
                member.length = self.random.randint(1, 4 if member.type in INTEGERS else 2)
                suffix = f"[{member.length}]"
            members.append(member)
            lines.append(f"  {member.type} {member.name}{suffix};\n")
        name = self.name("s")
        self.structs[name] = members
        return f"struct {name} {{\n{''.join(lines)}  bool operator==(const {name}&) const = default;\n}};\n"

    def place(self, scope: Scope, start: Variable, wanted: str = "") -> tuple[str, str]:
        """Descends from a variable to an integer, or to a struct of the wanted type."""
        text, current = start.name, start
        while True:
            if current.length:
                index = self.random.choice([v.name for v in scope.variables if v.type in INTEGERS])
                text += f"[u32({index}) % {current.length}]"
            if current.type in INTEGERS or current.type == wanted:
                return text, current.type
            current = self.random.choice(self.structs[current.type])
            text += f".{current.name}"

    def integer(self, scope: Scope, depth: int) -> str:
        if depth == 0 or self.chance(0.15):
            if self.chance(0.2):
                number = self.random.choice(EDGES) if self.chance(0.6) else self.random.getrandbits(64)
                return f"{self.random.choice(INTEGERS)}({number}ull)"
            return self.place(scope, self.random.choice(scope.variables))[0]
        left, right = self.integer(scope, depth - 1), self.integer(scope, depth - 1)
        if self.chance(0.55):
            return f"{self.random.choice(OPERATIONS)}<{self.random.choice(INTEGERS)}>({left}, {right})"
        if self.chance(0.7):
            return f"({left} {self.random.choice(OPERATORS)} {right})"
        return f"({self.integer(scope, 0)} & 1 ? {left} : ~{right})"

    def value(self, scope: Scope, wanted: str, depth: int) -> str:
        if wanted in INTEGERS:
            return f"{wanted}({self.integer(scope, depth)})"
        for variable in self.random.sample(scope.variables, len(scope.variables)):
            text, found = self.place(scope, variable, wanted)
            if found == wanted and self.chance(0.8):
                return text
        parts = []
        for member in self.structs[wanted]:
            elements = ", ".join(self.value(scope, member.type, 0) for _ in range(member.length or 1))
            parts.append(f"{{{elements}}}" if member.length else elements)
        return f"{wanted}{{{', '.join(parts)}}}"

    def call(self, scope: Scope, function: Function) -> str:
        return f"{function.name}({', '.join(self.value(scope, p.type, 1) for p in function.parameters)})"

    def assignment(self, scope: Scope) -> str:
        target = self.random.choice([v for v in scope.variables if not v.is_const])
        text, found = self.place(scope, target, self.any_type())
        operator = self.random.choice(["=", "^="]) if found in INTEGERS else "="
        return f"{text} {operator} {self.value(scope, found, 2)};"

    def declaration(self, scope: Scope) -> str:
        if self.functions and self.chance(0.5):
            function = self.random.choice(self.functions)
            variable, start = Variable(self.name("v"), function.result), self.call(scope, function)
        else:
            variable = Variable(self.name("v"), self.any_type())
            start = self.value(scope, variable.type, 2)
        scope.variables.append(variable)
        return f"{variable.type} {variable.name} = {start};"

    def compound(self, scope: Scope, depth: int) -> str:
        condition = self.integer(scope, 1)
        kind = self.random.choice(["if", "if", "for", "do", "switch"])
        if kind == "if":
            return f"if ({condition} & 1) {self.block(scope.inner(), depth)} else {self.block(scope.inner(), depth)}"
        if kind == "switch":
            cases = [
                f"case {label}: {self.block(scope.inner(), 0)} {'break;' if self.chance(0.7) else ''}\n"
                for label in self.random.sample(range(6), 3)
            ]
            return f"switch (u32({condition}) % 6) {{\n{''.join(cases)}}}"
        counter = Variable(self.name("n"), "u32", is_const=True)
        body = self.block(scope.inner(counter, loop=True), depth)
        n = counter.name
        if kind == "for":
            return f"for (u32 {n} = 0; {n} < u32({condition}) % 5; ++{n}) {body}"
        return f"{{ u32 {n} = 0; do {body} while (++{n} < 3 && {condition}); }}"

    def statement(self, scope: Scope, depth: int) -> str:
        if depth > 0 and self.chance(0.35):
            return self.compound(scope, depth - 1)
        if self.chance(0.1):
            exits = [f"return {self.value(scope, scope.result, 1)};"] + ["break;", "continue;"] * scope.in_loop
            return f"if (u32({self.integer(scope, 1)}) % 7 == 3) {self.random.choice(exits)}"
        return self.declaration(scope) if self.chance(0.3) else self.assignment(scope)

    def block(self, scope: Scope, depth: int) -> str:
        return "{\n" + "".join(self.statement(scope, depth) + "\n" for _ in range(self.random.randint(1, 3))) + "}"

    def define_function(self, result: str, types: list[str]) -> str:
        function = Function(self.name("f"), result, [Variable(self.name("p"), each) for each in ["u64", *types]])
        for parameter in function.parameters[1:]:
            parameter.is_const = self.chance(0.3)
        scope = Scope(result, list(function.parameters))
        body = [self.declaration(scope), *(self.statement(scope, 2) for _ in range(self.random.randint(2, 4)))]
        # Every variable feeds the result, so that little of the program is dead.
        first = function.parameters[0].name
        body += [f"{first} = {first} * 31 + u64({self.place(scope, each)[0]});" for each in scope.variables]
        body.append(f"{result} out = {self.value(scope, result, 1)};")
        body.append(f"{self.place(scope, Variable('out', result))[0]} ^= {first};\nreturn out;")
        self.functions.append(function)
        listed = ", ".join(f"{p.type}{' const&' if p.is_const else ''} {p.name}" for p in function.parameters)
        attribute = "[[gnu::noinline]] " if self.chance(0.25) else ""
        return f"{attribute}{result} {function.name}({listed}) {{\n" + "\n".join(body) + "\n}\n"

    def text(self) -> str:
        parts = [self.define_struct() for _ in range(self.random.randint(1, 3))]
        for _ in range(self.random.randint(1, 3)):
            result = self.any_type()
            parts.append(self.define_function(result, [self.any_type() for _ in range(self.random.randint(0, 3))]))
        given, result = self.any_type(), self.random.choice(list(self.structs))
        parts.append(self.define_function(result, [given]))
        entry = self.functions[-1].name
        argument = self.value(Scope(given, [Variable("seed", "u64")]), given, 2)
        return (
            f"namespace program{self.seed} {{\n{''.join(parts)}"
            f"[[kernel]] void kernel({given} given, std::vector<{result}>& out) {{\n"
            f"  out[kernelc::global_id()] = {entry}(input(kernelc::global_id()), given);\n}}\n"
            f"bool agrees() {{\n  const u64 seed = input({self.seed});\n  const {given} given = {argument};\n"
            f"  std::vector<{result}> out(threads);\n"
            f"  kernelc::launch(kernel, kernelc::cover(threads, threads), given, out);\n"
            f"  return compare({self.seed}, out, [&](u64 x) {{ return {entry}(x, given); }});\n}}\n}}\n"
        )


def main() -> None:
    first, count = map(int, sys.argv[1:])
    seeds = range(first, first + count)
    print('#include "differential.hpp"')
    for seed in seeds:
        print(Program(seed).text())
    print("int main() {\n  int differences = 0;")
    for seed in seeds:
        print(f"  differences += !program{seed}::agrees();")
    print(f'  std::printf("{count} programs, %d differences\\n", differences);\n  return differences != 0;\n}}')


if __name__ == "__main__":
    main()
