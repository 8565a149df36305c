from refine.runner.ray.backlog import Backlog, Node
from refine.runner.ray.messages import Question


def backlog_of(count):
    backlog = Backlog()
    for number in range(count):
        backlog.add(Question(number, b""))
    return backlog


def test_only_the_verdict_that_kills_every_worker_is_given_up():
    backlog, node, done, given_up = backlog_of(6), Node("a", "a", None, 0, workers=4), [], []
    while numbers := [ticket.question.number for _, ticket in backlog.assign([node])]:
        if 2 in numbers:
            given_up += [ticket.question.number for ticket in backlog.lose(node)]
        else:
            done += numbers
            node.busy.clear()
    assert (sorted(done), given_up, backlog.redone) == ([0, 1, 3, 4, 5], [2], 8)


def test_an_error_is_tried_on_another_node_and_then_stands():
    backlog, nodes, tried = backlog_of(1), [Node(name, name, None, 0, workers=1) for name in "ab"], []
    for node, ticket in backlog.assign(nodes):
        node.busy.clear()
        tried.append((node.id, backlog.second_opinion(ticket, node, nodes)))
    assert tried == [("a", True), ("b", False)]
