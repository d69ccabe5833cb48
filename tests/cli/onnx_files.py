"""Writes small ONNX networks, field by field as onnx.proto numbers them."""

import numpy as np

FLOAT, INT64 = 1, 7


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, each) for each in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def node(kind, inputs, output, **lists):
    """Its attributes are lists of whole numbers."""
    attributes = [field(1, key) + field(8, value) + field(20, 7) for key, value in lists.items()]
    return field(1, inputs) + field(2, output) + field(4, kind) + field(5, attributes)


def weights(name, values, file=None):
    start = field(1, list(values.shape)) + field(2, FLOAT) + field(8, name)
    if file:
        return start + field(13, field(1, "location") + field(2, file)) + field(14, 1)
    return start + field(9, values.astype(np.float32).tobytes())


def network(shape, nodes, arrays=(), kind=FLOAT):
    """From "in" to "out". None in the shape stands for any length."""
    axes = [field(1, length) if length else field(2, f"n{i}") for i, length in enumerate(shape)]
    source = field(1, "in") + field(2, field(1, field(1, kind) + field(2, field(1, axes))))
    result = field(1, "out") + field(2, field(1, field(1, FLOAT)))
    graph = field(1, nodes) + field(2, "net") + field(5, list(arrays))
    return (
        field(1, 8)
        + field(7, graph + field(11, source) + field(12, result))
        + field(8, field(2, 17))
    )


def convolution(shape, kernel, padded=True, file=None):
    pads = [length // 2 * padded for length in kernel.shape[2:]] * 2
    return network(
        shape, [node("Conv", ["in", "w"], "out", pads=pads)], [weights("w", kernel, file)]
    )
