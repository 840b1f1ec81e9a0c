-- Drives Neovim with pto.lua. It counts columns in UTF-8 bytes, where VS Code counts UTF-16 units.

local PATIENCE_MS = 60000
dofile("editors/neovim/pto.lua")

local function wait_for(what, condition)
  assert(vim.wait(PATIENCE_MS, condition, 20), "waited in vain for " .. what)
  print("ok: " .. what .. "\n")
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function go_to(words)
  assert(vim.fn.search("\\V" .. words, "cw") > 0, words .. " is not in the buffer")
  return vim.fn.line(".") - 1, vim.fn.col(".") - 1
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

local path = vim.fn.tempname() .. ".pto"
vim.fn.writefile(vim.fn.readfile("examples/mistakes/widening.pto"), path)
vim.cmd.edit(path)
wait_for("the widening cast's error", function()
  return #errors() == 1 and errors()[1].code == "view-widening"
end)
local client = vim.lsp.get_clients({ name = "pto_ls" })[1]
assert(client.offset_encoding == "utf-8", client.offset_encoding)

-- From here on, the columns that matter lie behind characters of three and four bytes.
local row, column = go_to("pto.tload")
local wide = '%n = arith.constant {note = "昇腾🚀"} 0 : index '
vim.api.nvim_buf_set_text(0, row, column, row, column, { wide })

row, column = go_to("%tile : !pto.tile_buf<vec, 32x64xf32>)")
vim.api.nvim_buf_set_text(0, row, column + 1, row, column + 1, { "x" })
wait_for("an error exactly under an undefined value", function()
  return vim.iter(errors()):any(function(found)
    return found.lnum == row and found.col == column and found.end_col == column + #"%xtile"
  end)
end)
vim.api.nvim_buf_set_text(0, row, column + 1, row, column + 2, {})
wait_for("that error to clear", function()
  return #errors() == 1 and errors()[1].code == "view-widening"
end)

go_to("%wide :")
local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
local hover = client:request_sync("textDocument/hover", params, PATIENCE_MS).result
assert(vim.deep_equal(hover.range.start, params.position), vim.inspect(hover))
assert(hover.contents.value:find("%data", 1, true), hover.contents.value)

vim.api.nvim_win_set_cursor(0, { errors()[1].lnum + 1, errors()[1].col })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred
  end,
})
wait_for("the quick fix", function()
  return #errors() == 0 and text():find(wide .. "pto.tload ins(%part : ", 1, true) ~= nil
end)

go_to("%tile :")
vim.lsp.buf.rename("rows")
wait_for("the rename", function()
  return select(2, text():gsub("%%rows ", "")) == 5 and not text():find("%tile", 1, true)
end)

client:stop()
wait_for("the server to end", function()
  return #vim.lsp.get_clients() == 0
end)
