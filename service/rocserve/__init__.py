"""rocserve evaluates classifiers over HTTP."""
