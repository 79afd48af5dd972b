// Draws each chart from the Plotly figure beside it.
"use strict";

function chartTheme() {
  const axis = {
    automargin: true,
    gridcolor: "#e9edf1",
    zeroline: false,
    ticklabelstandoff: 4,
    title: { standoff: 10 },
  };
  return {
    layout: {
      font: { family: "system-ui, sans-serif", size: 12, color: "#1c2733" },
      margin: { l: 10, r: 10, t: 28, b: 10 },
      xaxis: axis,
      yaxis: axis,
      legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom" },
      hovermode: "closest",
      hoverlabel: { align: "left", bgcolor: "white", namelength: -1, font: { color: "#1c2733" } },
    },
  };
}

// Plotly takes a finger's drag for a zoom, which would stop the page from scrolling. So it is not
// told of touches. A tap still shows a mark's numbers, as the browser reports it as a mouse too.
function leaveTouchesToPage(root) {
  const options = { capture: true, passive: true };
  root.addEventListener("touchstart", (event) => event.stopPropagation(), options);
}

// A menu shows one of the last traces at a time.
function showChosen(menu, traces) {
  traces.slice(-menu.length).forEach((trace, number) => {
    trace.visible = number === menu.selectedIndex;
  });
}

async function drawChart(root) {
  const { traces, layout } = JSON.parse(root.querySelector("script").textContent);
  const [plot, menu] = [root.querySelector(".plot"), root.querySelector("select")];
  // The buttons are listed, since Plotly's own choice has one that uploads the chart.
  const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
  const config = {
    responsive: true,
    scrollZoom: false,
    displaylogo: false,
    showTips: false,
    modeBarButtons,
  };
  leaveTouchesToPage(root);
  if (menu) showChosen(menu, traces);
  await Plotly.newPlot(plot, traces, { ...layout, template: chartTheme() }, config);
  menu?.addEventListener("change", () => {
    showChosen(menu, plot.data);
    Plotly.redraw(plot);
  });
}

Promise.all([...document.querySelectorAll(".chart")].map(drawChart)).then(() => {
  document.body.classList.add("drawn");
});
