"""Photograph-like scenes of round objects, with exact ground truth."""

import io
from dataclasses import dataclass

import numpy as np
from finders import Array
from PIL import Image
from scipy import ndimage

KINDS = ("beads", "stones", "sweets")
SCENES_EACH = 6


@dataclass
class Scene:
    """Rims are [x, y, radius], pixel centres at integers; an oval has its mean radius."""

    picture: Image.Image
    circles: list[list[float]]
    doubtful: list[list[float]]


def _blur(image: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(image, sigma, axes=(0, 1))


class _Canvas:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.w, self.h = int(rng.integers(680, 900)), int(rng.integers(540, 700))
        self.y: Array = np.indices((self.h, self.w), dtype=float)[0]
        self.x: Array = np.indices((self.h, self.w), dtype=float)[1]
        self.rgb: Array = np.ones((self.h, self.w, 3))
        self.owner = np.full((self.h, self.w), -1)
        self.rims: list[tuple[list[float], bool]] = []

    def noise(self, sx: float, sy: float) -> Array:
        coarse = self.rng.normal(size=(int(self.h / sy) + 2, int(self.w / sx) + 2))
        fine = Image.fromarray(coarse.astype(np.float32))
        return np.asarray(fine.resize((self.w, self.h), Image.Resampling.BICUBIC), dtype=float)

    def wood(self, colour: tuple[float, float, float], strength: float) -> None:
        phase = self.y / 2.3 + 3 * self.noise(400, 70) + 0.5 * self.noise(150, 9)
        grain = 0.6 * np.sin(phase) + 0.6 * self.noise(40, 1.5) + 0.7 * self.noise(500, 30)
        self.rgb = np.array(colour) * (1 + strength * grain[..., None] * [0.8, 1.1, 1.5])

    def scatter(self, count: int, radius: float, spread: float, cling: float, gap: float) -> Array:
        """A share `cling` of tries lean on a neighbour, at `gap` times the touching distance."""
        placed = np.empty((0, 3))
        for _ in range(count * 50):
            r = radius * self.rng.uniform(1 - spread, 1 + spread)
            x, y = self.rng.uniform(0, self.w), self.rng.uniform(0, self.h)
            if len(placed) and self.rng.random() < cling:
                px, py, pr = placed[self.rng.integers(len(placed))]
                turn, reach = self.rng.uniform(0, 2 * np.pi), (r + pr) * self.rng.uniform(gap, 1)
                x, y = px + reach * np.cos(turn), py + reach * np.sin(turn)
            room = np.hypot(placed[:, 0] - x, placed[:, 1] - y) - gap * (placed[:, 2] + r)
            if 0 < x < self.w and 0 < y < self.h and (room > -1e-6).all():
                placed = np.vstack([placed, [x, y, r]])
            if len(placed) == count:
                break
        return placed

    def add(
        self, x: float, y: float, r: float, oval: float = 0, sharp: bool = True
    ) -> tuple[Array, Array, Array]:
        """Record an object; return a view of its surroundings and offsets there in radii."""
        pad = 2 * r + 30
        box = np.s_[max(0, int(y - pad)) : int(y + pad), max(0, int(x - pad)) : int(x + pad)]
        z = (self.x[box] - x + 1j * (self.y[box] - y)) / r
        z = (z + oval * np.exp(2j * np.pi * self.rng.random()) * z.conj()) / (1 - oval**2)
        self.owner[box][abs(z) < 1] = len(self.rims)
        self.rims.append(([float(x), float(y), float(r)], sharp))
        return self.rgb[box], z.real, z.imag

    def dome(
        self, rim: Array, colour: Array, oval: float, light: Array, gloss: float, shine: float
    ) -> None:
        x, y, r = rim
        view, u, v = self.add(x, y, r, oval)
        rho = np.hypot(u, v)
        cast = np.hypot(u + 0.4 * light[0], v + 0.4 * light[1])
        shadow = 1 - 0.22 * (1 - np.tanh((cast - 1) / 0.14))
        view *= (shadow * (1 - 0.22 * np.exp(-((rho / 1.05) ** 8))))[..., None]
        normal = np.dstack([0.65 * u, 0.65 * v, np.sqrt(np.clip(1 - rho**2, 1e-4, 1))])
        normal /= np.linalg.norm(normal, axis=2, keepdims=True)
        half = light + [0, 0, 1] + self.rng.normal(0, 0.05, 3)
        glint = np.clip(normal @ (half / np.linalg.norm(half)), 0, 1) ** gloss
        body = 0.48 + 0.56 * np.clip(normal @ light, 0, 1) + self.rng.normal(0, 0.01, u.shape)
        face = body[..., None] * colour + shine * np.tanh(2 * glint)[..., None]
        face += 0.25 * (1 - normal[..., 2:]) ** 3 * view.mean(axis=(0, 1))  # mirrors the table
        view += np.clip((1 - rho) * r + 0.5, 0, 1)[..., None] * (face - view)

    def lamp(self) -> Array:
        turn, tilt = self.rng.uniform(0, 2 * np.pi), self.rng.uniform(0.45, 0.85)
        return np.array([np.cos(turn) * np.sin(tilt), np.sin(turn) * np.sin(tilt), np.cos(tilt)])

    def develop(self, photons: float, grey: bool = False, jpeg: bool = True) -> Scene:
        cx, cy = self.rng.uniform(0.2, 0.8, 2)
        off_axis = (self.x / self.w - cx) ** 2 + (self.y / self.h - cy) ** 2
        lit = 1 - self.rng.uniform(0.2, 0.45) * off_axis + 0.012 * self.noise(200, 200)
        signal = _blur(self.rgb, self.rng.uniform(0.6, 1.1)) * lit[..., None]
        counts = self.rng.poisson(np.clip(signal[..., 0] if grey else signal, 0, 2) * photons)
        picture = Image.fromarray(np.clip(counts / photons * 255, 0, 255).astype(np.uint8))
        if jpeg:
            stream = io.BytesIO()
            picture.save(stream, "JPEG", quality=int(self.rng.integers(60, 90)))
            picture = Image.open(stream)
        scene = Scene(picture.convert("RGB"), [], [])
        for number, (rim, sharp) in enumerate(self.rims):
            seen = np.count_nonzero(self.owner == number) / (np.pi * rim[2] ** 2)
            (scene.circles if sharp and seen > 2 / 3 else scene.doubtful).append(rim)
        return scene


def _beads(c: _Canvas, index: int) -> Scene:
    """Three bright-field styles, two fluorescent ones and an electron micrograph."""
    rng = c.rng
    size = (24, 38, 15, 18, 27, 34)[index] * rng.uniform(0.85, 1.15)
    count = int(rng.integers(14, 30) if index == 1 else rng.integers(25, 61))
    tint = np.array({1: (1, 0.96, 0.84), 3: (0.15, 1, 0.2), 4: (1, 0.3, 0.1)}.get(index, (1, 1, 1)))
    ground = (0.66, 0.74, 0.58, 0.05, 0.08, 0.22)[index]
    c.rgb *= ground + (0.02 if index == 5 else 0.005) * (c.noise(4, 4) + c.noise(40, 40))[..., None]
    spread, cling = (0.04, 0.2, 0.05, 0.06, 0.35, 0.2)[index], 0.8 if index in (2, 5) else 0.4
    for x, y, r in c.scatter(count, size, spread, cling, 0.93 if index == 5 else 1):
        sharp = index == 5 or rng.random() > 0.07
        view, u, v = c.add(x, y, r, sharp=sharp)
        rho, focus = np.hypot(u, v), rng.uniform(0.5, 1.4) if sharp else 0.28 * r
        inside, depth = np.clip((1 - rho) * r + 0.5, 0, 1), np.sqrt(np.clip(1 - rho**2, 0, 1))
        if index < 3:
            core = np.exp(-((rho / (0.58, 0.76, 0.5)[index]) ** (4, 7, 3)[index]))
            out, period = np.maximum(rho - 1, 0) * r, 4 + 0.08 * r + focus
            fringe = np.sin(2 * np.pi * (out / period) ** 1.15) * np.exp(-out / period)
            body = 0.2 + 0.95 * core + 0.25 * np.exp(-((rho / 0.25) ** 2))
            passed = inside * body + (1 - inside) * (1 + rng.uniform(0.25, 0.4) * fringe)
            view *= _blur(passed, focus)[..., None]
        elif index < 5:
            glow = inside * (0.55 + 0.45 * depth if index == 3 else 1 - 0.55 * depth)
            view += rng.uniform(0.4, 0.9) * (_blur(glow, focus) + _blur(glow, r / 3) / 5)[..., None]
        else:
            view *= 1 - 0.6 * np.exp(-((np.hypot(u - 0.12, v - 0.16) / 1.15) ** 6))[..., None]
            face = rng.uniform(0.42, 0.52) + 0.33 * (1 - depth) ** 1.5 - 0.08 * u - 0.11 * v
            view += inside[..., None] * ((face + rng.normal(0, 0.03, u.shape))[..., None] - view)
    specks = _blur((rng.random(c.x.shape) < 8e-5) * 12.0, 1.6) * abs(c.noise(3, 3))
    dust = np.clip(specks, 0, 1)[..., None]
    c.rgb = tint * (c.rgb * (1 - 0.7 * dust) if index < 3 else c.rgb + 0.4 * dust)
    return c.develop((1200, 1800, 450, 130, 220, 200)[index], index in (0, 2, 5), jpeg=False)


def _stones(c: _Canvas, index: int) -> Scene:
    rng = c.rng
    lines = (9, 13, 19, 19, 19, 13)[index]
    pitch = c.h / ((10.5, 14.5, 20.5, 8, 12, 6)[index] * rng.uniform(0.97, 1.05))
    woods = ((0.86, 0.68, 0.38), (0.74, 0.52, 0.27), (0.88, 0.76, 0.54))
    c.wood(woods[index % 3], (0.03, 0.055)[index // 3])
    centre = complex(c.w, c.h) / 2 + complex(*rng.uniform(-8, 8, 2))
    step = pitch * np.exp(1j * rng.uniform(-1, 1) * (0.05, 0.3)[index // 3])
    keystone, last = complex(*rng.uniform(-0.06, 0.06, 2)) / c.h, lines // 2
    z = c.x + 1j * c.y - centre
    grid = z / (1 + (z * keystone).real) / step
    extent, near = np.maximum(abs(grid.real), abs(grid.imag)), grid - np.round(grid)
    ink = 0.9 + pitch / 100 - pitch * np.minimum(abs(near.real), abs(near.imag))
    stars = {9: (-2, 2), 13: (-3, 3), 19: (-6, 0, 6)}[lines]
    for star in (complex(i, j) for i in stars for j in stars):
        ink = np.maximum(ink, 0.5 + pitch * (0.08 - abs(grid - star)))
    c.rgb *= 1 - 0.8 * (np.clip(ink, 0, 1) * (extent < last + 0.03))[..., None]
    table = (0.3 + 0.02 * c.noise(2, 2))[..., None] * rng.uniform(0.75, 1.1, 3)
    c.rgb += np.clip((extent - last - 0.7) * pitch, 0, 1)[..., None] * (table - c.rgb)
    play, side = ndimage.gaussian_filter(rng.normal(size=(2, lines, lines)), (0, 0.7, 0.7))
    light, gloss = c.lamp(), (25, 120, 40, 15, 200, 60)[index]
    for i, j in np.argwhere(play > np.quantile(play, rng.uniform(0.5, 0.7))):
        flat = (complex(i - last, j - last) + complex(*rng.uniform(-0.04, 0.04, 2))) * step
        scale = 1 / (1 - (flat * keystone).real)
        at, r = centre + flat * scale, pitch * scale * rng.uniform(0.47, 0.485)
        if -r < at.real < c.w + r and -r < at.imag < c.h + r:
            colour = np.array([0.9, 0.89, 0.84] if side[i, j] > 0 else [0.07, 0.07, 0.08])
            shine = (0.2 + gloss / 400) * (0.4 if side[i, j] > 0 else 1)
            c.dome(np.array([at.real, at.imag, r]), colour, 0.01, light, gloss, shine)
    return c.develop(rng.uniform(900, 3000))


def _sweets(c: _Canvas, index: int) -> Scene:
    rng = c.rng
    if index in (1, 4):
        c.wood((0.45, 0.29, 0.17) if index == 1 else (0.8, 0.66, 0.48), 0.07)
    else:
        grounds = {0: (0.93, 0.92, 0.89), 2: (0.2, 0.21, 0.23), 3: (0.56, 0.67, 0.78)}
        weave = np.sin(1.3 * c.x) * np.sin(1.3 * c.y) * (0.12 if index == 3 else 0)
        texture = 1 + weave + 0.015 * c.noise(2, 2) + 0.01 * c.noise(50, 50)
        c.rgb = texture[..., None] * grounds.get(index, (0.75, 0.62, 0.46))
    palette = np.array(
        [[80, 10, 12], [95, 45, 8], [95, 80, 12], [18, 64, 22], [8, 40, 80], [30, 17, 12]]
    )
    size = (30, 36, 26, 44, 21, 52)[index] * rng.uniform(0.88, 1.12)
    count = int((35, 28, 45, 20, 70, 18)[index] * rng.uniform(0.75, 1.25))
    light, gloss = c.lamp(), (90, 160, 50, 220, 70, 120)[index]
    for rim in c.scatter(count, size, 0.06, 0.5 + 0.07 * index, 0.95 - 0.03 * index):
        colour = rng.choice(palette) / 100 * rng.uniform(0.9, 1.05, 3)
        c.dome(rim, colour, rng.uniform(0.005, 0.045), light, gloss, rng.uniform(0.45, 0.7))
    return c.develop(rng.uniform(900, 3000))


def render(kind: str, index: int, seed: int) -> Scene:
    """Render style `index` of `kind`; `seed` varies the layout, lighting and camera."""
    if kind not in KINDS or not 0 <= index < SCENES_EACH:
        raise ValueError(f"no such scene: {kind!r} {index}")
    number = KINDS.index(kind)
    canvas = _Canvas(np.random.default_rng([number, index, seed]))
    return (_beads, _stones, _sweets)[number](canvas, index)
