"""The likelihood of a mixture of location-scale laws on cells, with its derivatives."""

import math

import numpy as np

from entrofit.runtime import Floats, Ints, compiled

KINDS = ("normal", "heavy-tailed", "Laplace", "right-skewed", "left-skewed", "uniform", "falling", "rising")
NORMAL, HEAVY, LAPLACE, RIGHT_SKEWED, LEFT_SKEWED, UNIFORM, FALLING, RISING = range(len(KINDS))
_USUAL_LOG_SCALE = -1.0


@compiled
def component(kind: int, z: float) -> tuple[float, float]:
    """The distribution function and density of one kind, placed to overlap the standard normal."""
    if kind == NORMAL:
        if abs(z) > 8:
            return (1.0 if z > 0 else 0.0), 0.0
        return math.erfc(-z / math.sqrt(2)) / 2, math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    if kind == HEAVY:  # Student's law with three degrees of freedom
        t = z / 1.4
        return 0.5 + (t / (1 + t * t) + math.atan(t)) / math.pi, 2 / (1.4 * math.pi * (1 + t * t) ** 2)
    if kind == LAPLACE:
        tail = math.exp(-abs(z) / 0.8) / 2
        return (tail if z < 0 else 1 - tail), tail / 0.8
    if kind == UNIFORM:
        return min(max(0.5 + z / 3.4, 0.0), 1.0), (1 / 3.4 if abs(z) < 1.7 else 0.0)
    is_mirrored = kind in (LEFT_SKEWED, RISING)
    z = -z if is_mirrored else z
    if kind < UNIFORM:  # the gamma law of shape 3
        t = max(3 + 1.7 * z, 0.0)
        above, density = math.exp(-t) * (1 + t + t * t / 2), 1.7 * math.exp(-t) * t * t / 2
    else:  # the exponential law
        above = math.exp(-max(z + 1, 0.0))
        density = above if z > -1 else 0.0
    return (above if is_mirrored else 1 - above), density


@compiled
def mixture_density(points: Floats, kinds: Ints, parameters: Floats, densities: Floats) -> None:
    """Add the density at the points. Each component has a log count, a location and a log scale."""
    for part in range(len(kinds)):
        scale = math.exp(parameters[3 * part + 2])
        height = math.exp(parameters[3 * part]) / scale
        for at in range(len(points)):
            densities[at] += (
                height * component(kinds[part], (points[at] - parameters[3 * part + 1]) / scale)[1]
            )


@compiled
def poisson_scores(
    edges: Floats,
    counts: Floats,
    kinds: Ints,
    parameters: Floats,
    means: Floats,
    slopes: Floats,
    gradient: Floats,
) -> float:
    """The Poisson log-likelihood. Fills its gradient, each cell's mean, and a root of the information."""
    cells = len(counts)
    for cell in range(cells):
        means[cell] = 1e-12
    for part in range(len(kinds)):
        size, location = math.exp(parameters[3 * part]), parameters[3 * part + 1]
        sharpness = math.exp(-parameters[3 * part + 2])
        last_z = last_below = last_density = 0.0
        for edge in range(cells + 1):
            z = min(max((edges[edge] - location) * sharpness, -1e50), 1e50)
            below, density = component(kinds[part], z)
            if edge:
                slopes[3 * part, edge - 1] = size * max(below - last_below, 0.0)
                slopes[3 * part + 1, edge - 1] = size * sharpness * (last_density - density)
                slopes[3 * part + 2, edge - 1] = size * (last_density * last_z - density * z)
                means[edge - 1] += slopes[3 * part, edge - 1]
            last_z, last_below, last_density = z, below, density
    height = 0.0
    residuals, weights = np.empty(cells), np.empty(cells)
    for cell in range(cells):
        height += counts[cell] * math.log(means[cell]) - means[cell]
        residuals[cell] = counts[cell] / means[cell] - 1
        weights[cell] = math.sqrt(max(means[cell], 0.2 * counts[cell])) / means[cell]
    for row in range(len(parameters)):
        total = 0.0
        for cell in range(cells):
            total += slopes[row, cell] * residuals[cell]
            slopes[row, cell] *= weights[cell]
        gradient[row] = total
    return height


@compiled
def add_prior(
    parameters: Floats, groups: Ints, variety: float, gradient: Floats, information: Floats
) -> float:
    """The log prior: flat shares, Cauchy locations, and log scales within `variety` of their group's."""
    own, height = 1 / variety**2, 0.0
    for part in range(len(groups)):
        members, total = 0, 0.0
        for other in range(len(groups)):
            if groups[other] == groups[part]:
                members += 1
                total += parameters[3 * other + 2] - _USUAL_LOG_SCALE
        shared = own / (members + variety**2)
        size, place, scale = 3 * part, 3 * part + 1, 3 * part + 2
        location, log_scale = parameters[place], parameters[scale] - _USUAL_LOG_SCALE
        height += parameters[size] - math.log(math.pi * (1 + location**2))
        height += (shared * total**2 - math.log(1 + members * own)) / (2 * members)
        height -= (own * log_scale**2 + math.log(2 * math.pi / own)) / 2
        gradient[size] += 1
        gradient[place] -= 2 * location / (1 + location**2)
        gradient[scale] += shared * total - own * log_scale
        information[size, size] += 1
        information[place, place] += 2 / (1 + location**2)
        information[scale, scale] += own
        for other in range(len(groups)):
            information[scale, 3 * other + 2] -= shared * (groups[other] == groups[part])
    return height
