"""The flaky suite of docs/tutorial.md. It passes in this order, but not in every order."""

from cart import Cart


def test_starts_empty():
    prices = Cart().prices
    assert prices == []


def test_carts_are_distinct():
    assert Cart() is not Cart()


def test_add():
    cart = Cart()
    cart.add(7)
    assert 7 in cart.prices
