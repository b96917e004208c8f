"""Derives the order of steps from the data flow."""

from blau._core import Error
from blau.declarations import algorithms, is_of_plugin
from blau.steps import Step, step


def required_tables(reader: Step) -> list[str]:
    return [reader.inputs[port] for port in reader.algorithm.inputs]


def usual_makers(table: str, reader: Step) -> list[Step]:
    """The algorithm that makes a table from others, or all of those that share it."""
    writers = [each for each in algorithms().values() if table in each.outputs]
    # One that reads the table too only adds to it.
    makers = [each for each in writers if table not in each.inputs + each.optional_inputs]
    # A plugin's other way to make one of our tables is taken only if it is asked for.
    makers = [each for each in makers if not is_of_plugin(each.name)] or makers
    if len(makers) == 1 or (makers and all(table in each.shared_outputs for each in makers)):
        return [step(each.name) for each in makers]
    remedy = " or ".join(each.name for each in writers) or "a step whose `outputs` name it"
    raise Error(f"{reader.name} reads {table}, which no step makes. Add {remedy}.")


def with_producers(steps: list[Step]) -> list[Step]:
    """Adds the steps that make what the others cannot do without."""
    steps = list(steps)
    for reader in steps:
        for table in required_tables(reader):
            if not any(table in each.outputs.values() for each in steps):
                steps += usual_makers(table, reader)
    return steps


def in_order(steps: list[Step]) -> list[Step]:
    """Each comes after those whose tables it reads. Where that leaves a choice, they stay as they were given."""
    # A step that makes no table is a filter, which spares the others their work only if it comes first.
    waiting = sorted(steps, key=lambda each: bool(each.outputs))
    writes = {each: set(each.outputs.values()) for each in steps}
    wishes = {each: set(each.inputs.values()) for each in steps}
    needs = {each: set(required_tables(each)) for each in steps}

    def ready(reads: dict[Step, set[str]]) -> list[Step]:
        return [each for each in waiting if not any(reads[each] & writes[other] for other in waiting if other != each)]

    ordered = []
    while waiting:
        # In a circle, a step goes without an optional input.
        choices = ready(wishes) or ready(needs)
        if not choices:
            names = ", ".join(each.name for each in waiting)
            raise Error(f"some of {names} need each other's outputs. Connect one of them to another table.")
        ordered.append(choices[0])
        waiting.remove(choices[0])
    return ordered
