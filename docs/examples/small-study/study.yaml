# The counts are simulated: genes 1 to 10 are four times higher when treated, and 11 to 20 four times lower.
task: differential_expression
inputs:
  expression_matrix: counts.tsv
  sample_sheet: samples.tsv
constraints:
  organism: human
  design_formula: "~ group"
  contrast: [group, treated, control]
claims:
  - gene001 is higher in treated samples.
outputs:
  result_table: results/de.tsv
  qc_report: results/qc.html
validation:
  - output contains adjusted p values
