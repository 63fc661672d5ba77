from dataclasses import dataclass

import numpy as np

from fsframe import hookimpl, param


@dataclass
class Swarm:
    """Binary particle swarm optimisation (Kennedy and Eberhart)."""

    particles: int = param(20, "Particles in the swarm", minimum=1, tune=(10, 60))
    pull: float = param(2.0, "Attraction to the best subsets so far", minimum=0, tune=(0.5, 4.0))

    @hookimpl
    def fsframe_init_population(self, search):
        self.top_speed = np.log(search.n_features) + 1  # Even then, a feature flips now and again.
        self.velocity = self.bests = None
        return search.moves.first(self.particles)

    @hookimpl
    def fsframe_vary(self, search, parents):
        here = parents.masks.astype(float)
        if self.bests is None:
            self.bests, self.velocity = parents, (2 * here - 1) * self.top_speed / 2
        for target in (self.bests.masks, self.bests.best(1).masks):
            self.velocity += self.pull * search.rng.random(here.shape) * (target - here)
        self.velocity = self.velocity.clip(-self.top_speed, self.top_speed)
        return search.moves.fresh(search.rng.random(here.shape) < 1 / (1 + np.exp(-self.velocity)))

    @hookimpl
    def fsframe_suppress(self, offspring):
        improved = offspring.fitness > self.bests.fitness
        self.bests = (self.bests + offspring)[np.arange(len(improved)) + len(improved) * improved]
        return offspring.masks


@hookimpl
def fsframe_algorithms():
    return {"pso": Swarm}
