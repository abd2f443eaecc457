"""One PTX instruction as C. Only those that beamrig's kernels use are known."""

from operands import C_TYPES, Scope, is_float, size_of, unsigned, vector

OPERATORS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
ROUNDINGS = {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
FUNCTIONS = {"sqrt.rn.f32": "sqrtf", "abs.f32": "fabsf", "min.f32": "fminf", "max.f32": "fmaxf"}
FUNCTIONS |= {"fma.rn.f32": "fmaf", "fma.rn.f64": "fma", "ex2.approx.ftz.f32": "exp2f"}

# An opcode with any other part, such as .rz, .sat or .cc, is unknown: its C would leave that out.
MODIFIERS = {"rn", "lo", "wide", "uni", "sync", "warp", "bfly", "to", "v2", "v4", "nc", "volatile"}
MODIFIERS |= {"param", "local", "shared", "global", *C_TYPES, *ROUNDINGS}
MODIFIERS |= {test + unordered for test in COMPARISONS for unordered in ("", "u")}
# CUDA's mathematical functions use these. They are computed in full, where a GPU may be 2 ulp off.
APPROXIMATE = {"rcp.approx.ftz.f32", "ex2.approx.ftz.f32"}
SPECIAL = {"add.rz.f32", "setp.nan.f32"}  # they use these too


def instruction(scope: Scope, opcode: str, operands: list[str]) -> str:
    """Raises KeyError or ValueError for an instruction or an operand that it does not know."""
    parts = opcode.split(".")
    name = parts[0]
    if opcode not in APPROXIMATE | SPECIAL and not MODIFIERS.issuperset(parts[1:]):
        raise ValueError(opcode)
    if name == "bra":
        return f"goto {operands[0].replace('$', '')};"
    if name == "ret":
        return "return;"
    if name in ("bar", "shfl"):
        return wait(scope, opcode, operands)
    if name in ("ld", "st"):
        return access(scope, parts, operands)
    if name in ("mov", "cvta"):
        return move(scope, parts[-1], *operands)
    if name == "cvt":
        return convert(scope, parts, *operands)
    if name == "setp":
        return compare(scope, parts, *operands)
    return scope.assign(operands[0], *arithmetic(scope, opcode, operands))


def wait(scope: Scope, opcode: str, operands: list[str]) -> str:
    scope.wait_sites += 1
    site = scope.wait_sites
    if opcode == "bar.sync" and len(operands) == 1:
        return f"block_barrier({site});"
    if opcode == "bar.warp.sync":
        return f"warp_barrier({site},{scope.value(operands[0], 'u32')});"
    if opcode == "shfl.sync.bfly.b32":
        target, valid = operands[0].split("|")
        call = f"shuffle({site},{','.join(scope.value(x, 'b32') for x in operands[1:])})"
        return scope.assign(target, "u32", call) + scope.assign(valid, "pred", "1")
    raise ValueError(opcode)


def access(scope: Scope, parts: list[str], operands: list[str]) -> str:
    parts = [part for part in parts if part != "volatile"]
    store, space, kind = parts[0] == "st", parts[1], parts[-1]
    place, data = operands if store else reversed(operands)
    registers, pointer = vector(data), scope.address(place, space)
    size = size_of(kind) * len(registers)
    if space == "global" and "nc" in parts:
        pointer = f"constant_or_global_at(constants,sizeof constants,{pointer},{size})"
    elif space in ("global", "shared"):
        pointer = f"{space}_at({pointer},{size},{int(store)})"
    elif space not in ("param", "local"):
        raise ValueError(space)
    code = f"{C_TYPES[kind]}*m=({C_TYPES[kind]}*)({pointer});"
    for i, register in enumerate(registers):
        if store:
            code += f"m[{i}]={scope.value(register, kind)};"
        else:
            code += scope.assign(register, kind, f"m[{i}]")
    return code


def move(scope: Scope, kind: str, target: str, source: str) -> str:
    if "{" in target + source and kind != "b64":
        raise ValueError(kind)
    if target[0] == "{":
        low, high = vector(target)
        halves = scope.assign(low, "u32", "m") + scope.assign(high, "u32", "m>>32")
        return f"u64 m={scope.value(source, kind)};{halves}"
    if source[0] == "{":
        low, high = (scope.value(half, "u32") for half in vector(source))
        return scope.assign(target, kind, f"(u64){high}<<32|{low}")
    kind = {"0f": "f32", "0d": "f64"}.get(source[:2], kind)
    return scope.assign(target, kind, scope.value(source, kind))


def convert(scope: Scope, parts: list[str], target: str, source: str) -> str:
    to, kind = parts[-2:]
    expression = scope.value(source, kind)
    if parts[1] in ROUNDINGS:
        suffix = "f" if kind == "f32" else ""
        expression = f"__builtin_{ROUNDINGS[parts[1]]}{suffix}({expression})"
    if (to, kind) == ("s32", "f32"):
        expression = f"saturate_s32({expression})"
    elif is_float(kind) and not is_float(to):
        raise ValueError(to)
    return scope.assign(target, to, expression)


def compare(scope: Scope, parts: list[str], target: str, *sources: str) -> str:
    _, test, kind = parts
    x, y = (scope.value(source, kind) for source in sources)
    if test == "nan":
        return scope.assign(target, "pred", f"{x}!={x}||{y}!={y}")
    expression = x + COMPARISONS[test[:2]] + y
    if is_float(kind) and test[2:] == "u":  # unordered: true for a NaN
        expression = f"({x}!={x}||{y}!={y}||{expression})"
    elif is_float(kind) and test == "ne":  # false for a NaN, unlike C's
        expression = f"({x}=={x}&&{y}=={y}&&{expression})"
    return scope.assign(target, "pred", expression)


def arithmetic(scope: Scope, opcode: str, operands: list[str]) -> tuple[str, str]:
    """Returns the result's kind and its C."""
    parts = opcode.split(".")
    name, kind = parts[0], parts[-1]
    wraps = unsigned(kind)

    def arg(i: int, read_as: str = kind) -> str:
        return scope.value(operands[i], read_as)

    if opcode in FUNCTIONS:
        return kind, f"__builtin_{FUNCTIONS[opcode]}({','.join(map(arg, range(1, len(operands))))})"
    if opcode == "add.rz.f32":
        return kind, f"add_towards_zero({arg(1)},{arg(2)})"
    if name in ("mul", "mad") and parts[1] == "wide":
        wide = kind[0] + str(2 * int(kind[1:]))
        product = f"({C_TYPES[wide]}){arg(1)}*{arg(2)}"
        return wide, f"{product}+{arg(3, wide)}" if name == "mad" else product
    if name == "mad" and parts[1] == "lo":
        return kind, f"{arg(1, wraps)}*{arg(2, wraps)}+{arg(3, wraps)}"
    if name in OPERATORS:
        return kind, arg(1, wraps) + OPERATORS[name] + arg(2, wraps)
    if name in ("div", "rem"):
        result = arg(1) + ("/" if name == "div" else "%") + arg(2)
        return kind, result if is_float(kind) else f'{arg(2)}?{result}:report("division by zero")'
    if name == "rcp":
        return kind, f"1.0f/{arg(1)}"
    if opcode == "copysign.f32":
        return kind, f"__builtin_copysignf({arg(2)},{arg(1)})"
    if name == "neg":
        return kind, "-" + arg(1, wraps)
    if name == "not":
        return kind, ("!" if kind == "pred" else "~") + arg(1)
    if name in ("min", "max") and not is_float(kind):
        return kind, f"{arg(1)}{'<' if name == 'min' else '>'}{arg(2)}?{arg(1)}:{arg(2)}"
    if name in ("shl", "shr"):  # PTX defines shifts past the width; C does not
        by, width = arg(2, "u32"), int(kind[1:])
        past = f"{arg(1)}>>{width - 1}" if kind[0] == "s" else "0"
        shift = "<<" if name == "shl" else ">>"
        return kind, f"{by}>={width}?{past}:{arg(1)}{shift}({by}&{width - 1})"
    if opcode == "bfi.b64":
        return kind, f"insert_bits({arg(1)},{arg(2)},{arg(3, 'u32')},{arg(4, 'u32')})"
    if name == "selp":
        return kind, f"{arg(3, 'pred')}?{arg(1)}:{arg(2)}"
    raise ValueError(opcode)
