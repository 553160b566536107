"""Every kind of step, in an order that gives each something to act on however the races go."""

from tests.browser.chaos.steps import STEPS


def tour(run):
    usual = run.personas, run.kinds, run.pick
    run.personas, run.kinds, run.pick = ["Ada"], ["code"], lambda: 0.999  # always the newest
    ann, ben = run.people

    def do(person, *names, twice=None):
        for name in names:
            run.alone(person, name, twice)

    do(ben, "draft")
    do(ann, "ask_for_code", twice=0)
    run.at_once(ann, "allow", ben, "allow")
    do(ann, "undo", "redo", "keep_as_cell", twice=60)

    do(ann, "ask_for_much_code", "allow_for_the_turn", "end_the_allowance", "say", "steer_from_the_queue")
    do(ben, "steer", "let_a_turn_go_on", "edit_and_run", "dock", "ask_for_a_subagent", "reject_with_a_reason")
    do(ann, "ask_for_a_subagent")
    run.at_once(ben, "reject", ann, "reject_with_a_reason")
    do(ann, "ask_in_a_cell", "reject", "ask_for_a_long_turn", "say", "say")
    run.at_once(ann, "stop", ben, "edit_in_the_queue")
    do(ann, "drop", "send_now", "retry", twice=60)

    do(ben, "talk_to_the_other", "kill_an_agent", "remove_a_persona", "add_a_persona", "edit")
    run.interrupted(ben, "draft", "restart")
    do(ann, "set_a_budget", "lift_the_budget", "run_the_cell_again", "new_chat", "say", "open_from_history")
    run.interrupted(ann, "draft", "reload")
    run.at_once(ann, "delete", ben, "delete")
    do(ben, "delete_from_history", "say")
    run.in_a_row(ann, "rename_the_notebook", "delete")

    assert run.counts.keys() == STEPS.keys()
    run.personas, run.kinds, run.pick = usual
