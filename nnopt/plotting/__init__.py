"""Pictures of solutions and of networks at work. Matplotlib loads when the first is drawn."""

from nnopt.plotting.convergence import plot_convergence
from nnopt.plotting.growth import RingRecorder, plot_growth
from nnopt.plotting.overview import check_plot_path, plot_result, save_plot
from nnopt.plotting.tour import plot_tour

__all__ = [
    "RingRecorder",
    "check_plot_path",
    "plot_convergence",
    "plot_growth",
    "plot_result",
    "plot_tour",
    "save_plot",
]
