"""The wiggle model in numpyro. Run by wiggle.py with the Python of an environment that has it."""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS, init_to_value
from numpyro.infer.reparam import LocScaleReparam

CHAINS, WARM_UP, DRAWS = 4, 500, 1000


@numpyro.handlers.reparam(config={"x": LocScaleReparam(0, shape_params=("df",))})
def model(triplets, scale, widths):
    x = numpyro.sample("x", dist.StudentT(scale.shape[1], scale, widths[:, None]))
    near = jnp.sum((x[triplets[:, 0]] - x[triplets[:, 1]]) ** 2, axis=1)
    far = jnp.sum((x[triplets[:, 0]] - x[triplets[:, 2]]) ** 2, axis=1)
    numpyro.factor("answers", jnp.sum(jnp.log(far / (near + far))))


def main(source, target):
    data = np.load(source)
    triplets, scale, widths = (jnp.asarray(data[name]) for name in ("triplets", "scale", "widths"))
    start = 0.1 * jax.random.normal(jax.random.key(0), scale.shape)
    kernel = NUTS(model, init_strategy=init_to_value(values={"x_decentered": start}))
    mcmc = MCMC(kernel, num_warmup=WARM_UP, num_samples=DRAWS, progress_bar=False)

    def chain(key):
        mcmc.run(key, triplets, scale, widths)
        return mcmc.get_samples()["x"]

    keys = jax.random.split(jax.random.key(int(data["seed"])), CHAINS)
    compiled = jax.jit(chain).lower(keys[0]).compile()  # so that compiling is not timed
    began = time.process_time()
    samples = np.array([compiled(key) for key in keys])
    np.savez(target, samples=samples, seconds=time.process_time() - began)


if __name__ == "__main__":
    main(*sys.argv[1:])
