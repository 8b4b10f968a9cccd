# COVID-19-Stance (Glandt, Khanal, Li, Caragea and Caragea, 2021), published at
# https://github.com/kglandt/stance-detection-in-covid-19-tweets
# The release has tweet ids and no texts: add those in a column called `Tweet` or `text`.
# Put the file at the path below, or name it with --corpus. The release has one file a target.
target: School Closures
corpus:
  path: ../data/school_closures_test.csv
sample: {size: 60, seed: 0}
categories: [favor, against, neutral]
output: ../outputs/school-closures
