# SemEval-2016 Task 6 (Mohammad, Kiritchenko, Sobhani, Zhu and Cherry, 2016), published at
# https://www.saifmohammad.com/WebPages/StanceDataset.htm
# Put the file at the path below, or name it with --corpus.
target: Climate Change is a Real Concern
corpus:
  path: ../data/trainingdata-all-annotations.txt
  text: Tweet
  id: ID
  where: {Target: Climate Change is a Real Concern}
  strip: ["#SemST"]
sample: {size: 60, seed: 0}
categories: [favor, against]
output: ../outputs/climate
