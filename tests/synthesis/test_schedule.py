from ragsynth.candidates import Assignment, Candidate, Passage
from ragsynth.records import Chunk, Golden
from ragsynth.synthesis.schedule import Schedule


def test_passages_that_do_not_suit_a_type_never_block_the_rest():
    passages = (Passage(Chunk(str(n), "d", "h", n, n, ""), "") for n in range(10_000))

    def assign(kind, passage, blind):
        return None if passage.chunk.start_char % 4 else Assignment(kind, "question", (passage,))

    schedule = Schedule(200, {"multi_hop": 1}, 0, 1600, passages, assign, expected_yield=1)
    goldens = []
    while tasks := schedule.next_round(goldens):
        made = [Golden(str(n), "Why?", question_type="multi_hop") for n in range(len(tasks))]
        schedule.record(tasks, list(map(Candidate, made)))
        goldens += made

    assert len(goldens) == 200


def test_sections_that_come_round_again_do_not_hide_what_follows():
    sections = [Passage(Chunk(str(n), "d", "h", n, n, ""), "") for n in range(300)]
    passages = iter([*sections[:150], *sections])

    def assign(kind, passage, blind):
        return Assignment(kind, "question", (passage,))

    schedule = Schedule(200, {"factoid": 1}, 0, 1600, passages, assign, expected_yield=1)
    goldens = []
    while tasks := schedule.next_round(goldens):
        goldens += [Golden(task.passages[0].chunk.chunk_id, "Why?") for task in tasks]
        schedule.record(tasks, [Candidate(goldens[0])] * len(tasks))

    assert len({golden.golden_id for golden in goldens}) == 200
