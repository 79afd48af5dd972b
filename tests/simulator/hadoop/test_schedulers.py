from mrtool_sim import simulate
from tests.support.simulations import cluster_of, job_of


def test_schedulers_and_chains():
    class Latest:
        def order(self, jobs, kind):
            return reversed(jobs)

    jobs = [job_of(8, jobName="long"), job_of(2, jobName="short", submitTime=1)]

    def ends(scheduler="fifo", **options):
        return [
            round(x.finished)
            for x in simulate(cluster_of(1, scheduler=scheduler), jobs, **options).jobs
        ]

    assert (ends(), ends("fair"), ends(chain=True)) == ([40, 50], [50, 30], [40, 50])
    assert [round(x.finished) for x in simulate(cluster_of(1), jobs, scheduler=Latest()).jobs] == [
        50,
        20,
    ]


def test_a_scheduler_may_look_at_a_job_s_public_members():
    seen = set()

    class Spy:
        def order(self, jobs, kind):
            for job in jobs:
                seen.add((job.name, job.spec.weight, job.submitted, job.running(kind)))
            return jobs

    simulate(cluster_of(1), job_of(2, jobName="a", weight=3, submitTime=5), scheduler=Spy())
    assert seen == {("a", 3, 5, 0), ("a", 3, 5, 1)}
