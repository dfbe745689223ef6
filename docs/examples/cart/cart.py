class Cart:
    prices = []

    def add(self, price):
        self.prices.append(price)
