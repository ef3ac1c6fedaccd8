import anvil

assert anvil.WEIGHT == 50
