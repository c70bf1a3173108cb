"""Pictures of solutions and of networks at work. Matplotlib loads when the first is drawn."""

from nnopt.plotting.convergence import plot_convergence
from nnopt.plotting.growth import RingRecorder, animate_growth, plot_growth
from nnopt.plotting.hopfield import plot_energy, plot_recall, plot_weights
from nnopt.plotting.learners import plot_decision_boundary, plot_loss, plot_map, plot_u_matrix
from nnopt.plotting.overview import check_plot_path, plot_result, save_plot
from nnopt.plotting.position import ActivationRecorder, plot_activations
from nnopt.plotting.progress import ProgressBar
from nnopt.plotting.tour import plot_tour

__all__ = [
    "ActivationRecorder",
    "ProgressBar",
    "RingRecorder",
    "animate_growth",
    "check_plot_path",
    "plot_activations",
    "plot_convergence",
    "plot_decision_boundary",
    "plot_energy",
    "plot_growth",
    "plot_loss",
    "plot_map",
    "plot_recall",
    "plot_result",
    "plot_tour",
    "plot_u_matrix",
    "plot_weights",
    "save_plot",
]
