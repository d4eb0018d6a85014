"""The same work on a real Dask scheduler with two workers, and what can go wrong there."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from loopback import Cluster, wait_for
from made_up import language_settings, write_text
from threadpoolctl import threadpool_info
from travel import command, small_experiment, utterances

import hearwood
from hearwood.engine.cluster import choice, depot, preference, remote, visit
from hearwood.engine.experiment import daemon, requests
from hearwood.engine.experiment.kinds import parse_settings
from hearwood.engine.language import tables
from hearwood.engine.progress import Progress
from hearwood.engine.workers import Memo, shared
from hearwood.storage.runs import Lane, Status

# Runs an experiment as a user's script would, and lists every use of the network.
WATCHED = """
import json, sys, psutil
used = []
sys.addaudithook(lambda event, _: event in ("socket.bind", "socket.connect") and used.append(event))
import hearwood
look = lambda run: used.extend(psutil.Process().net_connections("all"))
run = hearwood.run(json.loads(sys.argv[1]), sys.argv[2], watch=look)
print(json.dumps([run.id, used + list({"dask", "distributed"} & sys.modules.keys())]))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("dask"))) as started:
        started.grow_to(2)
        yield started


@pytest.fixture
def connect(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(depot, "_ROUND_S", 0.2)
    deadline = time.monotonic() + 300

    def opened(*files, address=cluster.address, report=lambda title, done: None):
        def heard(title, done):
            assert time.monotonic() < deadline, "the work hangs"
            report(title, done)

        return choice.open_workers(1, Progress(heard), address, tmp_path, files)

    return opened


@pytest.fixture(scope="module")
def at_home(tmp_path_factory):
    """An experiment with every kind of task, its run on this machine, and the sockets it used."""
    folder = tmp_path_factory.mktemp("home")
    text = folder / "text.txt"
    text.write_text("".join(" ".join(each.words) + "\n" for each in utterances("train")))
    settings = small_experiment(
        folder,
        utterances("train")[::14],
        acoustic={"recipe": "adapted"},
        ensemble={"rounds": 2},
        language_model={"text": text},
        forest={"text": text, "order": 3, "trees": 2},
    )
    words = [sys.executable, "-c", WATCHED, json.dumps(settings, default=str), folder / "work"]
    run_id, used = json.loads(subprocess.check_output(words))
    return settings, hearwood.Workspace(folder / "work").runs.get(run_id), used


def visits(cluster):
    return sum(cluster.client.run(lambda: len(visit._visits)).values())


def test_by_default_no_port_is_opened(at_home):
    _, run, used = at_home
    assert (run.status, used) == (Status.FINISHED, [])


def test_an_experiment_gives_the_same_numbers_though_a_worker_is_killed(at_home, cluster, tmp_path):
    settings, local, _ = at_home
    victim = cluster.workers[0]

    def sabotage(run):
        if run.progress > 0.15:
            victim.kill()

    run = hearwood.run(settings, tmp_path, watch=sabotage, scheduler=cluster.address)
    assert victim.wait() != 0
    assert run.rounds == local.rounds
    here, there = (Path(each.result["hypotheses"]) for each in (local, run))
    assert here.read_text() == there.read_text()
    # Many of the names are hashes of earlier stages' numbers.
    noted = [set(each.with_name("artefacts.txt").read_text().split()) for each in (here, there)]
    assert noted[0] == noted[1]
    log = [event.text for event in hearwood.Workspace(tmp_path).runs.events(run.id)]
    assert f"Working on the cluster at {cluster.address} (workers: 2, threads: 2)." in log


def test_new_workers_take_over_when_all_have_died_in_a_task(cluster, connect):
    doomed = {each.pid for each in cluster.workers}

    def task(number):
        return os._exit(1) if os.getpid() in doomed else number

    def report(title, done):
        if title == "Waiting for workers":
            cluster.grow_to(2)

    with connect(report=report) as workers:
        assert list(workers.map(task, range(5))) == [0, 1, 2, 3, 4]


def test_a_forest_is_the_same_to_the_byte_within_a_small_budget(cluster, tmp_path):
    texts = [write_text(tmp_path / f"{seed}.txt", 700, seed) for seed in (1, 2)]
    options = "--order", 3, "--trees", 4, "--sample", 0.9, "--memory", "64K"
    done = command(
        *("lm", "train", *texts, "-o", "there.lm", *options, "--scheduler", cluster.address),
        cwd=tmp_path,
    )
    assert (done.returncode, done.stderr) == (0, "")
    settings = {"order": 3, "trees": 4, "sample": 0.9, "memory": "64K", "jobs": 1}
    hearwood.train_language_model(texts, tmp_path / "here.lm", **settings)
    assert (tmp_path / "here.lm").read_bytes() == (tmp_path / "there.lm").read_bytes()
    assert sorted(each.suffix for each in tmp_path.iterdir()) == [".lm", ".lm", ".txt", ".txt"]


def test_what_is_shared_stays_on_a_worker_with_its_cache_until_it_is_dropped(cluster, connect):
    @shared
    class Large:
        def __init__(self):
            self.seen = Memo(home=True)

    def parts():
        held = cluster.client.run(lambda: [len(each.parts) for each in visit._visits.values()])
        return list(held.values())

    def note(item):
        number, large = item
        large.seen[number] = True
        return os.getpid(), list(large.seen)

    with connect() as workers:
        large, history = Large(), {}
        for number in range(4):
            [(pid, seen)] = workers.map(note, [(number, large)])
            assert seen == [*history.get(pid, []), number]
            history[pid] = seen
        assert [list(each) for each in parts()] == [[2], [2]]
        del large
        list(workers.map(abs, [1]))
        assert [list(each) for each in parts()] == [[1], [1]]
    assert visits(cluster) == 0


def test_any_closure_is_a_task_and_sees_what_has_changed(connect):
    weights, kernel, twice = np.zeros(3), tables._locate, cache(lambda x: 2 * x)
    with connect() as workers:

        def task(number):
            workers.progress.pulse()
            blas = {each["num_threads"] for each in threadpool_info()}
            inner = sum(workers.nearby.map(twice, [number, 1]))
            return weights + inner, kernel is tables._locate, blas

        for weight in 1, 2:
            weights[:] = weight
            for number, (array, is_cached, blas) in enumerate(workers.map(task, range(5))):
                assert (array == weight + 2 * number + 2).all() and array.flags.writeable
                assert is_cached and blas == {1}
        assert list(workers.nearby.map(lambda _: os.getpid(), [0])) == [os.getpid()]
        with pytest.raises(hearwood.InputError, match=r"absent\.txt"):
            list(workers.map(hearwood.read_transcript, ["absent.txt"]))


@pytest.mark.parametrize("stop", [hearwood.Cancelled, KeyboardInterrupt])
def test_stopping_ends_the_tasks_on_the_workers(cluster, connect, tmp_path, stop):
    def report(title, done):
        if len(list(tmp_path.glob("*.began"))) == 2:
            if stop is KeyboardInterrupt:
                signal.raise_signal(signal.SIGINT)
            raise hearwood.Cancelled

    def endless(number):
        (tmp_path / f"{number}.began").touch()
        while True:
            workers.pulse()
            time.sleep(0.01)

    with pytest.raises(stop), connect(report=report) as workers:
        list(workers.map(endless, range(9)))
    wait_for(
        lambda: (
            not any(cluster.client.run(lambda dask_worker: len(dask_worker.active_keys)).values())
        )
    )
    assert len(list(tmp_path.iterdir())) == 2


def test_workers_forget_an_engine_that_has_died(cluster, tmp_path):
    def stock(dask_worker):
        usual, visit.LEASE_S = visit.LEASE_S, 0.05
        visit.stock(visit.EDITION, str(tmp_path), [], [], {}, dask_worker)
        visit.LEASE_S = usual
        return len(visit._visits)

    assert list(cluster.client.run(stock).values()) == [1, 1]
    wait_for(lambda: not visits(cluster), 10)


def test_the_queue_uses_its_scheduler(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(preference, "user_config_path", lambda name: tmp_path / "config")
    workspace = hearwood.Workspace(tmp_path / "work")
    settings = parse_settings(language_settings(tmp_path, learning_curve=False))
    run_id = requests.enqueue(workspace, settings)
    for address, status in ("nonsense", Status.FAILED), (cluster.address, Status.FINISHED):
        preference.set_queue_scheduler(workspace, address)
        workspace.runs.enqueue(run_id)
        daemon.serve(workspace, Lane.TRAINING)
        assert workspace.runs.get(run_id).status is status
    assert cluster.address in "".join(event.text for event in workspace.runs.events(run_id))


def refusal(opening):
    with pytest.raises(hearwood.ClusterError) as caught, opening:
        pass
    return str(caught.value)


def test_workers_that_cannot_do_the_work_are_named(cluster, connect, tmp_path, monkeypatch):
    assert f"cannot read the corpus, such as {tmp_path / 'a.wav'}" in refusal(
        connect(tmp_path / "a.wav")
    )
    with monkeypatch.context() as patch:
        patch.setattr(Path, "touch", lambda path: None)
        assert f"cannot see the folder {tmp_path}." in refusal(connect())
    with monkeypatch.context() as patch:
        patch.setattr(visit, "EDITION", "Hearwood 9")
        assert "but this is Hearwood 9." in refusal(connect())
    cluster.client.run(lambda: setattr(visit, "kept", vars(visit).pop("stock")))
    message = refusal(connect())
    cluster.client.run(lambda: setattr(visit, "stock", visit.kept))
    assert "has no Hearwood, or another version" in message
    assert "The worker at tcp://127.0.0.1:" in message


def test_an_address_without_a_scheduler_is_named(connect, monkeypatch):
    monkeypatch.setattr(remote, "SCHEDULER_PATIENCE_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in refusal(connect(address=address))
        assert "expected an address such as" in refusal(connect(address=f"http://{address}"))
    left = [each for each in Client._instances if isinstance(each, remote._TidyClient)]
    assert {each.status for each in left} <= {"closed"}
    monkeypatch.setattr(choice, "find_spec", lambda name: None)
    assert "cluster extra" in refusal(connect())


def test_the_loss_of_all_workers_and_then_of_the_scheduler_is_explained(
    cluster, connect, monkeypatch
):
    """This is the last test, since it leaves no cluster."""
    with connect() as first, connect() as second:
        monkeypatch.setattr(remote, "WORKER_PATIENCE_S", 0.2)
        monkeypatch.setattr(remote, "_FAREWELL_S", 0.1)
        for worker in cluster.workers:
            worker.kill()
        with pytest.raises(hearwood.ClusterError, match="has no workers"):
            list(first.map(abs, [1]))
        assert "has no workers" in refusal(connect())
        monkeypatch.setattr(remote, "WORKER_PATIENCE_S", 60)
        cluster.client.close()
        cluster.scheduler.kill()
        with pytest.raises(hearwood.ClusterError, match="has gone"):
            list(second.map(abs, [1]))
