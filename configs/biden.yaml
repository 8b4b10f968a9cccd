# P-Stance (Li et al., 2021), published at https://github.com/chuchun8/PStance
# Put the file at the path below, or name it with --corpus. The text column is found by its name:
# `Tweet` in the release, `text` in common copies.
target: Joe Biden
corpus:
  path: ../data/raw_test_biden.csv
  where: {Target: Joe Biden}
sample: {size: 60, seed: 0}
categories: [favor, against]
output: ../outputs/biden
