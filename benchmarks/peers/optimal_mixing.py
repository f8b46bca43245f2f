"""gomea on the deceptive trap, with a linkage tree that it learns."""

import time


def trap(n, k, seeds, native):
    import gomea
    from traps import numpy_trap

    fitness, calls = numpy_trap(k), [0]

    class InPython(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, objective_index, variables):
            calls[0] += 1
            return fitness(variables)

    runs = []
    for seed in range(1, seeds + 1):
        calls[0] = 0
        # gomea keeps no reference to these two, so they need names.
        tree = gomea.linkage.LinkageTree("MI", filtered=True)
        problem = (
            gomea.fitness.DeceptiveTrapFunctionBBO(n, trap_size=k)
            if native
            else InPython(n, value_to_reach=n)
        )
        solver = gomea.DiscreteGOMEA(
            fitness=problem, linkage_model=tree, max_number_of_seconds=30, random_seed=seed
        )
        began = time.process_time()
        log = solver.run()
        seconds = time.process_time() - began
        runs.append([bool(log["best_obj_val"][-1] >= n), calls[0] or int(log["evaluations"][-1]), seconds])
    return runs
