# Six optimizers in one narrow valley. Draw them with `optbench plot-paths paths --animate`.
# Two correlated features and no intercept make two parameters, so the picture is exact.
# The rates are set to show each one's character. Remove an `lr` to have it tuned.
dataset: {name: synthetic_regression, rows: 200, features: 2, condition: 15, noise: 0.5, split: none}
model: {name: linear_regressor, intercept: false}
loss: squared
optimizer:
  - {name: gd, lr: 0.48}                  # zigzags between the walls
  - {name: sgd, lr: 0.02, batch_size: 4}  # follows the slope, with noise
  - {name: momentum, lr: 0.04}            # overshoots and swings back
  - {name: nesterov, lr: 0.04}            # looks ahead, and swings less
  - {name: adam, lr: 0.1}                 # sets off diagonally: each weight moves by the same step
  - newton                                # goes straight there
training: {epochs: 80, batch_size: full}
seeds: 1
