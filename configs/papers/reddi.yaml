# Adam converges to the worst point, and AMSGrad to the best (Reddi et al. 2018).
# One row in 100 has a large gradient toward -1. Adam forgets it, and follows the 99 small ones to +1.
dataset: {path: reddi.csv, split: none, standardize: false}
model: {name: linear_regressor, intercept: false, bounds: [-1, 1]}
loss: absolute
optimizer:
  - {name: adam, lr: 0.01, beta2: 0.99}
  - {name: amsgrad, lr: 0.01, beta2: 0.99}
training: {epochs: 2000, batch_size: 1}
figures:
  - title: Adam and AMSGrad on Reddi's example
    show: [weights, objective]
    against: steps
