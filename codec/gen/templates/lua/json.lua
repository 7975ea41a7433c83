-- JSON is read in one pass along the template's tree, skipping whatever else it holds.
local json_end
do
  local max_depth = 256
  local words = {"true", "false", "null", "NaN", "Infinity", "-Infinity"} -- Python writes the last three
  local escapes = {['\34'] = '\34', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t"}
  local quote = '\34'
  -- Set when the syntax breaks where more bytes could mend it.
  local cut_short

  local function peek(text, at) return at and text:sub(at + 1, at + 1) end
  local function skip_space(text, at) return at and text:match("^[ \t\r\n]*()", at + 1) - 1 end
  local function broken(text, at) cut_short = cut_short or at and at >= #text end

  local function skip_string(text, at)
    if peek(text, at) ~= quote then return broken(text, at) end
    at = at + 1
    while true do
      at = text:match("^[^\34\\\0-\31]*()", at + 1) - 1
      local c = peek(text, at)
      if c == quote then return at + 1 end
      if c ~= "\\" then return broken(text, at) end
      local digits = text:match("^u(%x?%x?%x?%x?)", at + 2)
      if digits and #digits < 4 then return broken(text, at + 2 + #digits) end
      if not digits and not escapes[peek(text, at + 1)] then return broken(text, at + 1) end
      at = at + (digits and 6 or 2)
    end
  end

  local function skip_digits(text, at)
    local stop = text:match("^%d+()", at + 1)
    if not stop then return broken(text, at) end
    return stop - 1
  end

  local function skip_scalar(text, at)
    for _, word in ipairs(words) do
      if stands_at(text, at, word) then return at + #word end
      if #text - at < #word and stands_at(word, 0, text:sub(at + 1)) then return broken(text, #text) end
    end
    at = skip(text, at, "-") or at
    at = skip(text, at, "0") or skip_digits(text, at)
    if peek(text, at) == "." then at = skip_digits(text, at + 1) end
    local exponent = at and text:match("^[eE][-+]?()", at + 1)
    if exponent then return skip_digits(text, exponent - 1) end
    return at
  end

  local function skip_colon(text, at)
    at = skip_space(text, at)
    if peek(text, at) ~= ":" then return broken(text, at) end
    return skip_space(text, at + 1)
  end

  -- Passes an opening bracket, and says whether a member follows. If none does, it passes the closing one too.
  local function enter(text, at, closer)
    at = skip_space(text, at + 1)
    if peek(text, at) == closer then return at + 1, false end
    return at, true
  end

  -- Passes the comma or the closing bracket after a member, and says whether another follows.
  local function next_member(text, at, closer)
    at = skip_space(text, at)
    if peek(text, at) == "," then return skip_space(text, at + 1), true end
    if peek(text, at) == closer then return at + 1, false end
    return broken(text, at)
  end

  local function skip_value(text, at, depth)
    local opener = peek(text, at)
    local closer = opener == "{" and "}" or opener == "[" and "]"
    if not at or closer and depth == max_depth then return nil end
    if opener == quote then return skip_string(text, at) end
    if not closer then return skip_scalar(text, at) end
    local more
    at, more = enter(text, at, closer)
    while more do
      if opener == "{" then at = skip_colon(text, (skip_string(text, at))) end
      at, more = next_member(text, skip_value(text, at, depth + 1), closer)
    end
    return at
  end

  function json_end(text, at) return skip_value(text, skip_space(text, at), 0) end

  local function unquote(text, start, stop)
    local pieces, at = {}, 0
    text = text:sub(start + 2, stop - 1)
    local function unit(from) return tonumber(text:match("^\\u(%x%x%x%x)", from + 1) or "", 16) end
    while at < #text do
      local piece, high = text:match("^[^\\]+", at + 1), unit(at)
      local point = high and pair(high, unit(at + 6))
      pieces[#pieces + 1] = piece or high and to_utf8(point or high) or escapes[peek(text, at + 1)]
      at = at + (piece and #piece or point and 12 or high and 6 or 2)
    end
    return table.concat(pieces)
  end

  -- Notes that the message has no such value, and returns whether it may still be the template's.
  -- The match goes on after a wrong field, since a later literal may show that this is another message.
  local function lacks(m, node)
    if node.Kind == "Field" and not node.Optional then m.wrong = m.wrong or {node, "is missing"} end
    return node.Kind == "Field" or node.Optional
  end

  local match_value

  -- A key goes to the member that has it, or else to one whose key is a field, or else to the group.
  local function match_member(m, node, start, seen)
    local stop = skip_string(m.text, start)
    local at, member = skip_colon(m.text, stop), nil
    if not at then return nil end
    local key = unquote(m.text, start, stop)
    for _, other in ipairs(node.Body) do
      local named = other.Key.Kind == "Literal"
      if named and other.Key.Content == key or not named and not member and not seen[other] then member = other end
    end
    if not member and not node.Group then return skip_value(m.text, at, 0) end
    local repeated = not member
    member = member or node.Group.Body[1]
    seen[member], m.recognised = true, m.recognised or not repeated
    if repeated then begin_row(m, start) end
    at = (member.Key.Kind == "Literal" or match_value(m, member.Key, start)) and match_value(m, member, at)
    if repeated then end_row(m, at) end
    return at
  end

  local function match_object(m, node, start)
    local seen, at, more = {}, enter(m.text, start, "}")
    while more do at, more = next_member(m.text, match_member(m, node, at, seen), "}") end
    for _, member in ipairs(node.Body) do
      if at and not seen[member] and not lacks(m, member) then return nil end
    end
    return at
  end

  -- more says, before and after, whether the array has elements left.
  local function match_elements(m, elements, at, more)
    for _, element in ipairs(elements) do
      if more then
        m.recognised = true
        at, more = next_member(m.text, match_value(m, element, at), "]")
      elseif at and not lacks(m, element) then
        return nil
      end
    end
    return at, more
  end

  local function match_array(m, node, start)
    local at, more = match_elements(m, node.Body, enter(m.text, start, "]"))
    while more and node.Group do
      begin_row(m, at)
      at, more = match_elements(m, node.Group.Body, at, true)
      end_row(m, at)
    end
    while more do at, more = next_member(m.text, skip_value(m.text, at, 0), "]") end
    return at
  end

  function match_value(m, node, start)
    local opener = peek(m.text, start)
    if node.Kind == "Object" and opener == "{" then return match_object(m, node, start) end
    if node.Kind == "Array" and opener == "[" then return match_array(m, node, start) end
    local stop = skip_value(m.text, start, 0)
    if not stop then return nil end
    local source = m.text:sub(start + 1, stop)
    local unquoted = opener == quote and (node.Quoted or node.Kind == "Nested" or node.Enum and not parse(node, source))
    local text = unquoted and unquote(m.text, start, stop) or source
    if node.Kind == "Literal" then
      return (text == (unquoted and node.Content or node.Lead) or node.Type and parse_number(text, true) == node.Offset) and stop or nil
    elseif node.Kind == "Nested" then
      local size = unquoted and match_inner(m, node.Inner, text, #text == #source - 2 and m.base and m.base + start + 1)
      return size and skip_blanks(text, size) == #text and stop or nil
    elseif node.Kind ~= "Field" and node.Optional and source == "null" then
      return stop
    elseif node.Kind ~= "Field" then -- Go writes an empty list as null, and Lua can't tell an empty list from an empty table
      return node.Group and #node.Body == 0 and (source == "null" or source == "[]" or source == "{}") and stop or nil
    end
    if node.Quoted and (opener == "{" or opener == "[") then return nil end
    local value = parse(node, text)
    if source == "null" and (node.Optional or node.Quoted or node.Type ~= "Text") then
      lacks(m, node)
    elseif value then
      set(m, node, value, start, stop)
    else
      m.wrong = m.wrong or {node}
    end
    return stop
  end

  function match.Json(m, template, start)
    local outer = m.wrong
    m.wrong, m.recognised = nil, false
    local stop, wrong = match_value(m, template.Inner, skip_space(m.text, start)), m.wrong
    m.wrong = outer
    -- In a message with none of the template's members, a missing field is no news.
    if stop and wrong then return (m.recognised or not wrong[2]) and fail(m, wrong[1], start, wrong[2]) or nil end
    return stop
  end

  -- Passes white space, delimiters and a byte order mark.
  local function find_start(m, format)
    repeat
      local at = skip_blanks(m.text, m.start)
      m.start = math.max(skip(m.text, at, format.Delimiter) or at, skip(m.text, at, byte_order_mark) or at)
    until m.start == at
  end

  -- Returns where the value at the message's start ends, if it is JSON of a kind that some template has.
  local function measure(m, format)
    local opener = peek(m.text, m.start)
    local may = opener == "{" or opener == "["
    for _, form in ipairs(format.Body) do may = may or form.Inner.Kind ~= "Object" and form.Inner.Kind ~= "Array" end
    cut_short = false
    return may and skip_value(m.text, m.start, 0) or nil
  end

  local function find_delimiter(m, format, at)
    local found = format.Delimiter ~= "" and m.text:find(format.Delimiter, at + 1, true)
    return found and found - 1 or nil
  end

  function read.Json(m, format, first)
    local before = m.start
    find_start(m, format)
    if m.start == #m.text then return false end
    for _, form in ipairs(format.Body) do
      m.stop = try(m, form, m.start)
      if m.stop then return true end
    end
    local stop = measure(m, format) or find_delimiter(m, format, m.start)
    m.stop = stop or #m.text
    -- What follows a NUL is left over from an earlier message.
    return stop or first or not m.text:sub(before + 1, m.start):find("\0", 1, true) or format.Delimiter:find("\0", 1, true)
  end

  function cut.Json(m, format)
    find_start(m, format)
    if m.start == #m.text then return nil, true end
    local stop = measure(m, format)
    if format.Delimiter ~= "" then
      local at = find_delimiter(m, format, stop or m.start)
      return at and at + #format.Delimiter, stop or cut_short
    end
    if cut_short or stop == #m.text and m.text:find("^%d", stop) then return nil, true end -- more digits may follow a number
    return stop or #m.text, stop
  end
end
