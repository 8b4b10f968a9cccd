# An example study. Its corpus is model-written: no person holds these opinions.
# Its columns `forum` and `date` are random, to try `discovery estimate --by` on.
target: A congestion charge for the city centre
corpus:
  path: corpus.csv
  text: text
  id: id
sample: {size: 60, seed: 0}
categories: [favor, against]
model: local
candidates: 8
output: ../../outputs/example
