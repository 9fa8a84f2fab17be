def blend(x, others, rows, state, *, alpha, counted):
    if counted and state is not None:
        state += 1
    return x + alpha * (sum(others) - x), rows.data.sum(axis=1)


def numeric(dout, x, others, rows, state):
    return None


def totals_are_not_negative(outputs, x, others, rows, state):
    assert (outputs["totals"] >= 0).all()


def as_drawn(rng, inputs, attrs):
    return inputs
