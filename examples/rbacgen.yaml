version: 1
helm:
  chart: chart
