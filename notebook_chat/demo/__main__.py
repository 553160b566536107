from .agent import serve

serve()
