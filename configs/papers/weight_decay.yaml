# Adam with an l2 penalty finds the ridge solution, and AdamW does not (Loshchilov and Hutter 2019).
# See the figure: the table ranks by the objective without a penalty, which neither entry minimises.
dataset: {name: quadratic, features: 3, condition: 100, split: none}  # curvatures 0.01, 0.1 and 1
model: {name: linear_regressor, l2: 0, intercept: false}  # each entry brings its own decay
loss: {name: squared, scale: 0.5}
optimizer:
  - {name: adam, lr: 0.01, weight_decay: 0.1}   # added to the gradient: the same as l2: 0.1
  - {name: adamw, lr: 0.01, weight_decay: 0.1}  # taken off the weights
training: {epochs: 2000, batch_size: full, schedule: cosine}
seeds: 1
figures:
  - title: The distance to the ridge solution
    show: [distance, weights]
    log: true
    reference: [0.0909090909, 0.5, 0.9090909091]  # ridge: curvature/(curvature + 0.1)
