"""Pictures of fitted models. Each function draws on `ax`, or on a new figure, and returns the axes."""

from entrofit.plot.densities import density
from entrofit.plot.effects import coefficients, term
from entrofit.plot.residual_plots import prediction, residual_density, residuals

__all__ = ["coefficients", "density", "prediction", "residual_density", "residuals", "term"]
