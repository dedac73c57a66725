"""A whole kernel: its source, its arguments and the results that it must give."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np

from model import statements
from model.elements import INT, STRUCTS, Array, Type
from model.machine import Binding, Buffer, State
from model.tree import Block, walk

PROGRAM = statements.variable("program", INT, ())
_PROGRAM_NUMBER = (
    "get_program_id(0) + get_num_programs(0) * (get_program_id(1) + get_num_programs(1) * get_program_id(2))"
)


@dataclass(frozen=True)
class Scalar:
    name: str
    type: Type
    value: float
    specifiers: str = ""


@dataclass(frozen=True)
class Alias:
    """A second parameter that points into a private buffer."""

    name: str
    buffer: Buffer
    skipped: int


@dataclass(frozen=True)
class Kernel:
    warps: int
    grid: tuple[int, ...]
    scalars: tuple[Scalar, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    aliases: tuple[Alias, ...] = ()
    body: Block = ()

    @property
    def programs(self) -> int:
        return math.prod(self.grid)

    def start(self, program: int) -> State:
        state = State(program)
        for scalar in (*self.scalars, Scalar(PROGRAM.text(), INT, program)):
            state.bind(scalar.name, Binding(np.asarray(scalar.value, scalar.type.dtype)))
        return state

    def trimmed(self) -> Kernel:
        """Without the parameters that the body does not name."""
        words = set(re.findall(r"\w+", "\n".join(self._body_lines())))
        aliases = tuple(alias for alias in self.aliases if alias.name in words)
        words.update(alias.buffer.name for alias in aliases)
        scalars = tuple(scalar for scalar in self.scalars if scalar.name in words)
        buffers = tuple(buffer for buffer in self.buffers if buffer.name in words)
        return Kernel(self.warps, self.grid, scalars, buffers, aliases, self.body)

    def initial(self, buffer: Buffer) -> Array:
        return np.tile(buffer.contents, self.programs if buffer.role == "private" else 1)

    def expected(self) -> dict[Buffer, Array]:
        """What each buffer that can be written holds at the end, as stored. Raises Undefined."""
        states: list[State] = []
        counters = {buffer.number: buffer.contents for buffer in self.buffers if buffer.role == "counter"}
        for program in range(self.programs):
            state = self.start(program)
            state.written.update(counters)
            statements.run(self.body, state)
            counters = {number: state.written[number] for number in counters}
            states.append(state)
        return {
            buffer: np.concatenate(
                [state.contents(buffer) for state in (states if buffer.role == "private" else states[-1:])]
            )
            for buffer in self.buffers
            if buffer.role != "input"
        }

    def source(self) -> str:
        parameters = [f"{each.specifiers}{each.type.name}* {each.name.upper()}" for each in self.buffers]
        parameters += [f"{each.buffer.type.name}* {each.name.upper()}" for each in self.aliases]
        parameters += [f"{each.specifiers}{each.type.name} {each.name}" for each in self.scalars]
        lines = [f"int program = {_PROGRAM_NUMBER if len(self.grid) > 1 else 'get_program_id(0)'};"]
        for name, buffer in [(each.name, each) for each in self.buffers] + [
            (each.name, each.buffer) for each in self.aliases
        ]:
            part = f" + program * {len(buffer.contents)}" if buffer.role == "private" else ""
            lines.append(f"{buffer.type.name}* {name} = {name.upper()}{part};")
        text = [*dict.fromkeys(node.definition for node in walk(self.body) if node.definition)]
        text.append(f"kernel void generated({', '.join(parameters)}) grid({', '.join(map(str, self.grid))}) {{")
        text += ["  " + line for line in lines + self._body_lines()] + ["}"]
        structs = [_definition(struct) for struct in STRUCTS if any(struct.name in line for line in text)]
        return "\n".join([f"const tunable int NUM_WARPS = {{{self.warps}}};", *structs, *text, ""])

    def _body_lines(self) -> list[str]:
        return [line for statement in self.body for line in statement.lines()]


def _definition(struct: Type) -> str:
    return f"struct {struct.name} {{ {' '.join(f'{member.name} {name};' for name, member in struct.members)} }};"
