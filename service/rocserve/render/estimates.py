"""Former home of three functions of the presenter."""

from rocserve.render.presenter import defined, differences, estimates

__all__ = ["defined", "differences", "estimates"]
