from dataclasses import dataclass

import numpy as np

from fsframe import hookimpl, param


@dataclass
class Swarm:
    """Binary particle swarm optimisation (Kennedy and Eberhart)."""

    particles: int = param(20, "Particles in the swarm", minimum=1, tune=(10, 60))
    pull: float = param(2.0, "Attraction to the best subsets so far", minimum=0, tune=(0.5, 4.0))
    bests = ()  # Each particle's best subset.

    @hookimpl
    def fsframe_init_population(self, search):
        return search.moves.first(self.particles)

    @hookimpl
    def fsframe_vary(self, search, parents):
        here, count = parents.masks.astype(float), len(parents)
        top_speed = np.log(search.n_features) + 1  # Even at this speed, a feature flips now and again.
        if len(self.bests) != count:
            self.bests, self.velocity = parents, (here - 0.5) * top_speed
        improved = parents.fitness > self.bests.fitness
        self.bests = (self.bests + parents)[np.arange(count) + count * improved]
        for target in (self.bests.masks, self.bests.best(1).masks):
            self.velocity += self.pull * search.rng.random(here.shape) * (target - here)
        self.velocity = self.velocity.clip(-top_speed, top_speed)
        return search.moves.fresh(search.rng.random(here.shape) < 1 / (1 + np.exp(-self.velocity)))

    @hookimpl
    def fsframe_suppress(self, offspring):
        return offspring.masks


@hookimpl
def fsframe_algorithms():
    return {"pso": Swarm}
