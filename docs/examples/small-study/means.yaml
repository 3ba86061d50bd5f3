task: mean_counts
inputs:
  expression_matrix: counts.tsv
  sample_sheet: samples.tsv
constraints:
  organism: human
  parameters: {min_samples: 6}
outputs:
  result_table: means/means.tsv
  qc_report: means/qc.html
validation:
  - enough samples
