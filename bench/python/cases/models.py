from served import SERVED, register

register(lambda name: SERVED[name].model())
