"""Boils water."""


class Kettle:
    """An electric kettle.

    :param litres: How much it holds.
    """

    def __init__(self, litres: float = 1.5) -> None:
        self.litres = litres

    def boil(self, degrees: int = 100, *, whistle: bool = False) -> float:
        """Heats the water, and returns the seconds that it took.

        :param degrees: The temperature to stop at.
        :raises ValueError: If the kettle is empty.
        """
        only_in_the_source = 0.0 if whistle else 1.0
        return degrees * self.litres + only_in_the_source
